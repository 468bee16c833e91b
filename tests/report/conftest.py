import pytest

import linkcast as lc
from linkcast.data import shop_log
from linkcast.report import add_backtest


@pytest.fixture(scope="package")
def hostile():
    return "</script><script>document.title='owned'</script>"


@pytest.fixture(scope="package")
def orders(hostile):
    log = shop_log(customers=40, days=63)
    names = [hostile, "Lucia Ito", "Chen Ito", "Chen Itoh", "Zoë Chen"]
    return log.replace({"customer": dict(zip(log.customer.unique(), names, strict=False))})


@pytest.fixture(scope="package")
def model(orders):
    model = lc.Forecaster(horizon="7d").fit(orders)
    add_backtest(model)
    return model


@pytest.fixture(scope="package")
def report(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    model.report(path)
    return path
