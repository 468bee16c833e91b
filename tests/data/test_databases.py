"""SQLite, and a PostgreSQL server of the tests' own where one is installed."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

import linkcast as lc
from linkcast.cli import app

PASSWORD = "s3cret-word"
TABLE = """
CREATE TABLE orders (customer BIGINT, product TEXT, bought_at TIMESTAMP, price NUMERIC(6, 2));
INSERT INTO orders VALUES (1152921504606846977, '007', '2024-03-01 10:00:00', 1.5),
    (NULL, 'tea', '2024-03-02 10:00:00', 2), (2, '5% tea', '2024-03-03 10:00:00', 3);
"""
QUERY = "SELECT * FROM orders WHERE product NOT LIKE '%:none'"


@pytest.fixture(scope="module")
def sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("sqlite") / "my shop.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(TABLE)
    return f"sqlite:///{path}"


@pytest.fixture(scope="module")
def postgres():
    """A server that listens only on a socket in its own folder."""
    psycopg = pytest.importorskip("psycopg")
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")][0]
    if not found:
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(found).parent / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        run("initdb", "-U", "ann", "-A", "scram-sha-256", "--pwfile", "password", "--no-sync")
        run("pg_ctl", "-o", f"-k {folder} -h ''", "-l", "log", "start")
        try:
            with psycopg.connect(url := f"postgres://ann:{PASSWORD}@/postgres?host={folder}") as db:
                db.execute(TABLE)
            yield url
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    return request.getfixturevalue(request.param)


def test_a_query(url):
    events = lc.read_events(url, query=QUERY, features=["price"])
    assert events.to_frame().astype(str).to_numpy().tolist() == [
        ["1152921504606846977", "007", "2024-03-01 10:00:00"],
        ["2", "5% tea", "2024-03-03 10:00:00"],
    ]
    assert (events.features.ravel().tolist(), events.summary.skipped) == ([1.5, 3], 1)


@pytest.mark.parametrize(
    ("query", "cause"),
    [(None, "'orders'"), ("SELECT * FROM sales", "sales"), ("DROP TABLE orders", "read-?only")],
)
def test_bad_queries(url, query, cause):
    with pytest.raises(lc.LinkcastError, match=cause):
        lc.read_events(url, query=query)


def test_a_model_keeps_the_query_and_not_the_password(url, tmp_path):
    model, report = tmp_path / "shop.linkcast", tmp_path / "report.html"
    fit = ["forecast", url, "--query", QUERY, "--model", "counts", "--horizon", "1d"]
    for command in (
        [*fit, "--no-backtest", "--save", model, "--report", report],
        ["update", model, url],
    ):
        result = CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
        assert result.exit_code == 0 and PASSWORD not in result.output
    assert "Skipped 2 that" in result.output
    assert PASSWORD.encode() not in model.read_bytes() + report.read_bytes()


def test_no_error_shows_the_password(postgres):
    wrong = postgres.replace(PASSWORD, PASSWORD + "2")
    unescaped = postgres.replace(PASSWORD, "x@" + PASSWORD)
    for source in (wrong, unescaped, Path(postgres), "jdbc:" + postgres, [wrong]):
        with pytest.raises(lc.LinkcastError) as caught:
            lc.read_events(source, query=QUERY)
        assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    result = CliRunner().invoke(app, ["score", postgres, "pairs.csv"])
    assert result.exit_code == 2 and PASSWORD not in result.output


def test_an_sqlite_file_needs_no_url_and_a_missing_one_is_not_made(sqlite, tmp_path):
    assert len(lc.read_events(sqlite.removeprefix("sqlite:///"), query=QUERY)) == 2
    with pytest.raises(lc.LinkcastError, match="unable to open"):
        lc.read_events(f"sqlite:///{tmp_path}/typo.db", query=QUERY)
    assert not list(tmp_path.iterdir())
