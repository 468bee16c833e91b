"""`linkcast serve`: answering over HTTP."""

from importlib.util import find_spec
from typing import Annotated

from typer import Option

from linkcast.cli.options import ModelFile, flag
from linkcast.cli.terminal import say
from linkcast.errors import LinkcastError


def serve(
    model: ModelFile,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, flag("The address to listen on. Any but loopback needs a token.", metavar="ADDRESS")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(envvar="LINKCAST_TOKEN", metavar="SECRET", help="What clients must send."),
    ] = None,
    device: Annotated[
        str, flag("For a paper's model: auto, cpu or cuda.", metavar="NAME")
    ] = "auto",
) -> None:
    """Answer forecasts and scores over HTTP, and take events as they happen."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise LinkcastError("serve needs FastAPI and uvicorn. Run: pip install 'linkcast[serve]'")
    from linkcast import server

    def announce(url: str) -> None:
        say(f"Serving {model} at {url}, with its interface at {url}/docs. Ctrl-C stops it.")

    server.serve(model, host, port, token, device, announce)
