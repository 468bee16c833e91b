"""Tables in files, databases and other libraries. Nothing here knows what a column means."""

from linkcast.data.tables.sources import open_table
from linkcast.data.tables.table import Layout, Table, Wanted, listed
from linkcast.data.tables.where import Filter

__all__ = ["Filter", "Layout", "Table", "Wanted", "listed", "open_table"]
