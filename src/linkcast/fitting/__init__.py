"""A fit: its settings, its frozen state, and its answers in the log's own ids."""
