"""SGRNN and its baselines: models that read a log as snapshots, each one horizon wide.

`grid`, `links` and `series` need no torch, and the snapshot protocols use them for any model.
"""
