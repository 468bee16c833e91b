"""How unusual each new event is, as a p-value."""
