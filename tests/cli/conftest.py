import shlex
import shutil

import pytest
from typer.testing import CliRunner

import linkcast as lc
from linkcast.cli import app
from linkcast.data import shop_log


@pytest.fixture(scope="session")
def orders():
    return shop_log(customers=40, days=63)


@pytest.fixture(scope="session")
def shop_files(orders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    orders.to_csv(folder / "orders.csv", index=False)
    lc.Forecaster("recency", horizon="7d").fit(folder / "orders.csv").save(folder / "shop.linkcast")
    return folder


@pytest.fixture
def shop(shop_files, tmp_path, monkeypatch):
    """The working folder, holding `orders.csv` and a rule fitted on it, `shop.linkcast`."""
    monkeypatch.chdir(shutil.copytree(shop_files, tmp_path, dirs_exist_ok=True))
    return tmp_path


@pytest.fixture
def run(shop):
    """Runs a command line in this process and checks its exit status."""

    def run(line, status=0):
        result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
