"""The back-test: had the same question been asked a few windows ago, how would it have done?"""

from linkcast.backtesting.results import Backtest
from linkcast.backtesting.run import run_backtest

__all__ = ["Backtest", "run_backtest"]
