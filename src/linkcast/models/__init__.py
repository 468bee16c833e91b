"""Stream models, snapshot models and rules, behind one protocol."""

from linkcast.models.protocol import Model, Plan, Setup
from linkcast.models.registry import AUTO, MODELS, build_model
from linkcast.models.rules import RULES

__all__ = ["AUTO", "MODELS", "RULES", "Model", "Plan", "Setup", "build_model"]
