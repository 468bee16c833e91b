"""One self-contained page for someone who must decide whether to trust a forecast."""

from linkcast.report.findings import add_backtest, saved_backtest
from linkcast.report.page import write_report
from linkcast.report.plots import figures

__all__ = ["add_backtest", "figures", "saved_backtest", "write_report"]
