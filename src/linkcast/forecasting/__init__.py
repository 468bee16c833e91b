"""From a history to probabilities for a window: the default model."""
