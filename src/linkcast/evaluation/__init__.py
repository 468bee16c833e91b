"""Protocols that cannot leak, and the back-test."""

from linkcast.backtesting import Backtest
from linkcast.evaluation.backtesting import backtest
from linkcast.evaluation.compare import PROTOCOLS, evaluate
from linkcast.evaluation.protocol import Protocol

__all__ = ["PROTOCOLS", "Backtest", "Protocol", "backtest", "evaluate"]
