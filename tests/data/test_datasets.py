"""Downloads, from a server on this machine."""

import gzip
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from linkcast import LinkcastError
from linkcast.data import datasets

LOG = b"1 2 10\n2 3 11\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that the only data set, `toy`, is downloaded from."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/toy.txt.gz"
    monkeypatch.setattr(datasets, "DATASETS", {"toy": datasets.Dataset("toy", url, 2, 3, "", "")})
    monkeypatch.setenv("LINKCAST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield tmp_path / "toy.txt.gz"
    server.shutdown()
    server.server_close()


def test_a_set_is_downloaded_once(served):
    served.write_bytes(gzip.compress(LOG))
    assert datasets.download("toy") == datasets.cache_folder() / "toy.txt.gz"
    served.unlink()
    assert len(datasets.load("TOY")) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "404"), (b"<html>Moved</html>", "not a readable log"), (LOG * 2, "has 4 events")],
)
def test_a_bad_download_stays_out_of_the_cache(served, content, cause):
    if content:
        served.write_bytes(content)
    with pytest.raises(LinkcastError, match=cause):
        datasets.download("toy")
    assert not list(datasets.cache_folder().iterdir())


def test_a_download_is_limited_in_size(served, monkeypatch):
    served.write_bytes(LOG)
    monkeypatch.setattr(datasets, "MAX_DOWNLOAD", 5)
    with pytest.raises(LinkcastError, match="larger"):
        datasets.download("toy")


def test_a_changed_cache_is_noticed(served):
    served.write_bytes(LOG)
    datasets.download("toy").write_bytes(LOG[:7])
    with pytest.raises(LinkcastError, match="Delete it"):
        datasets.load("toy")


def test_an_unknown_name_lists_the_choice(served):
    with pytest.raises(LinkcastError, match="Choose from toy"):
        datasets.download("wiki")
