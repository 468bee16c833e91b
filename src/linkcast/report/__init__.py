"""One self-contained page for someone who must decide whether to trust a forecast."""

from linkcast.report.page import write_report
from linkcast.report.plots import figures
from linkcast.report.stored_backtest import add_backtest, saved_backtest

__all__ = ["add_backtest", "figures", "saved_backtest", "write_report"]
