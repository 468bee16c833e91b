"""From a model's scores to forecasts: candidates, probabilities and their uncertainty."""
