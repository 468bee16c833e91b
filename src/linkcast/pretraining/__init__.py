"""Training the shipped weights across many logs: `python -m linkcast.pretraining --data DIR`."""
