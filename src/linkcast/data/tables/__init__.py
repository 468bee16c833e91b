"""Tables in files and in other libraries. Nothing here knows what a column means."""

from linkcast.data.tables.sources import open_table
from linkcast.data.tables.table import Table
from linkcast.data.tables.where import Filter

__all__ = ["Filter", "Table", "open_table"]
