"""The back-test: had the same question been asked a few windows ago, how would it have done?"""

from linkcast.backtesting.run import run_backtest
from linkcast.backtesting.verdict import Backtest

__all__ = ["Backtest", "run_backtest"]
