"""Each node's own activity in a window: whether it has any event, and how many."""
