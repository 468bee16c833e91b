"""Measures of rankings and of probabilities, and the negatives that rankings are made against."""

from linkcast.metrics.negatives import hashed_integers, historical_negatives, random_negatives
from linkcast.metrics.probabilities import (
    Reliability,
    brier_skill,
    calibration_error,
    calibration_noise,
    log_loss,
    reliability,
)
from linkcast.metrics.ranks import (
    average_precision,
    hits_at_k,
    mean_reciprocal_rank,
    middle_ranks,
    recall_at_k,
    roc_auc,
)

__all__ = [
    "Reliability",
    "average_precision",
    "brier_skill",
    "calibration_error",
    "calibration_noise",
    "hashed_integers",
    "historical_negatives",
    "hits_at_k",
    "log_loss",
    "mean_reciprocal_rank",
    "middle_ranks",
    "random_negatives",
    "recall_at_k",
    "reliability",
    "roc_auc",
]
