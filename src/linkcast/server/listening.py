"""Starting the service: on loopback, or anywhere with a token."""

import gc
import ipaddress
import logging
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

import uvicorn
from numba.core import config as numba_config

from linkcast.errors import LinkcastError
from linkcast.fitting import lookup
from linkcast.history import History
from linkcast.history.compiled import single_threaded_blas
from linkcast.progress import tracked_by
from linkcast.server.app import application
from linkcast.server.live import LiveModel
from linkcast.server.service import Service

_SHORTEST_TOKEN = 16
_SWITCH_SECONDS, _OBJECTS_PER_SWEEP = 0.0002, 5000


def serve(
    path: Path, host: str, port: int, token: str | None, device: str, ready: Callable[[str], None]
) -> None:
    """Runs until Ctrl-C or SIGTERM. `ready` gets the URL, once requests will be answered."""
    family, address = _address(host, port, token)
    with tracked_by(None):
        live = LiveModel(path, device)
        fitted = live.snapshot.fitted
        if not fitted.calibrated or fitted.settings.task != "forecast":
            raise LinkcastError(f"{path} gives no forecasts. Serve a model from linkcast forecast.")
        # Loads the kernels that an update needs, ahead of one.
        History(fitted.history.events[:1], fitted.history.index.scales).copy()
        config = uvicorn.Config(
            application(Service(live), token),
            log_level="warning",
            access_log=False,  # It would hold ids.
            ws="none",
            loop="asyncio",  # uvloop accepts one connection a turn, so batches would never form.
            timeout_graceful_shutdown=10,
        )
        config.load()
        with _listening(family, address) as listener, single_threaded_blas():
            lookup.log.setLevel(logging.ERROR)  # A site's new visitors are no cause for a warning.
            _favour_answers()
            name = f"[{host}]" if ":" in host else host
            ready(f"http://{name}:{listener.getsockname()[1]}")
            uvicorn.Server(config).run([listener])


def _favour_answers() -> None:
    """Neither learning, nor a sweep of memory, nor a thread's turn may hold up the event loop."""
    cores = numba_config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    os.environ["NUMBA_NUM_THREADS"] = str(max(cores - 1, 1))
    numba_config.reload_config()
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_SWEEP)
    sys.setswitchinterval(_SWITCH_SECONDS)


def _address(host: str, port: int, token: str | None) -> tuple[socket.AddressFamily, tuple]:
    is_strong = token and len(token) >= _SHORTEST_TOKEN and token.isascii() and " " not in token
    if token is not None and not (is_strong and token.isprintable()):
        raise LinkcastError(
            f"A token needs {_SHORTEST_TOKEN} or more ASCII characters, and no spaces. "
            "Make one with: openssl rand -hex 24"
        )
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError) as error:
        raise LinkcastError(f"{host!r} is no address ({error}). Correct --host.") from error
    if token is None and not ipaddress.ip_address(address[0]).is_loopback:
        raise LinkcastError(
            f"On {host}, other machines could read the model and add to it. Set LINKCAST_TOKEN "
            "(or --token) to a secret that clients must send, or leave out --host."
        )
    return family, address


def _listening(family: socket.AddressFamily, address: tuple) -> socket.socket:
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise LinkcastError(
            f"Can't listen on port {address[1]}: {error.strerror}. Give another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
