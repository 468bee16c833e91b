"""Reading the result of a SQL query. No message holds the URL, which may hold a password."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from linkcast.data.tables.frames import from_frame, plain
from linkcast.data.tables.table import Table
from linkcast.errors import LinkcastError


def is_url(source: object) -> bool:
    return bool(re.match(r"\s*\w[\w+:]+://|\w[\w+]+:/.*@", str(source)))  # A Path has one slash.


def is_sqlite(path: Path) -> bool:
    with suppress(OSError, ValueError):  # Peeking at a pipe would use up its start.
        return path.is_file() and np.fromfile(path, "S16", 1).tolist() == [b"SQLite format 3"]
    return False


def read_query(source: str, query: str | None) -> Table:
    """Runs `query`, read-only, on `source`: a SQLAlchemy URL or the path of an SQLite file."""
    import sqlalchemy as sql

    text = source.strip() if is_url(source) else f"sqlite:///{source}"
    try:
        url = sql.make_url(re.sub("^postgres:", "postgresql:", text))
        if (kind := url.get_dialect().name) != "sqlite" and "@" in (url.host or ""):
            raise ValueError
    except (sql.exc.SQLAlchemyError, ValueError):
        raise LinkcastError(
            "That URL is not a database's, such as postgresql://user:password@host/shop or "
            "sqlite:///shop.db. Write @ in a password as %40. Download a file from the web first."
        ) from None
    if kind == "sqlite":
        file = Path(url.database or "").expanduser().resolve().as_uri()
        url = url.set(database=file, query={"mode": "ro", "uri": "true"})
    try:
        with sql.create_engine(url, poolclass=sql.NullPool).connect() as connection:
            connection.execution_options(postgresql_readonly=True, no_parameters=True)
            if not query:
                raise LinkcastError(
                    "A database needs a query (--query), such as 'SELECT * FROM orders'. Its "
                    f"tables are {sql.inspect(connection).get_table_names()[:20]}."
                )
            result = connection.exec_driver_sql(query)
            rows = pd.DataFrame(map(tuple, result), columns=list(result.keys()), dtype=object)
    except ImportError as error:
        raise LinkcastError(f"This URL needs a driver. Run: pip install {error.name}") from None
    except sql.exc.SQLAlchemyError as error:
        cause = " ".join(str(getattr(error, "orig", error)).split())
        for secret in filter(None, [url.password, *url.normalized_query.get("password", ())]):
            cause = cause.replace(secret, "***")
        raise LinkcastError(f"The database says: {cause}. Check the URL and the query.") from None
    # Unlike `convert_dtypes`, this keeps every digit of integers beside a gap.
    return from_frame(plain(rows).apply(lambda cells: pd.array(cells.to_numpy())), "The database")
