"""The service's scheduling: forecasts run on the event loop, while threads write and learn.

Under the interpreter's lock a second thread would not answer sooner, and requests wait in their
sockets to make the next batch.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from linkcast.errors import LinkcastError
from linkcast.server.answering import Asked
from linkcast.server.batching import Batcher
from linkcast.server.intake import Posting, Receipt
from linkcast.server.live import LiveModel

log = logging.getLogger(__name__)

T = TypeVar("T")

_POLL_SECONDS, _LONGEST_WAIT = 0.25, 1.0
_APPLY_SHARE, _REST_SECONDS = 0.05, (0.5, 5.0)
"""The share of the time that applying events may take, and the bounds of the rest after it."""
_BUSY_QUESTIONS, _BUSY_SECONDS = 10, 0.25


class Unavailable(LinkcastError):
    """The request may be right, but the model's files can't be used now."""


class Service:
    """What the routes call. Its methods run on the event loop."""

    def __init__(self, live: LiveModel) -> None:
        self.live, self._writer = live, ThreadPoolExecutor(1, "writer")
        self._forecasts = Batcher[Asked, bytes](self._answer)
        self._postings = Batcher[Posting, Receipt](self._commit)
        self._applies = Batcher[bool, None](self._apply)
        self._asked_at = deque([-_BUSY_SECONDS], _BUSY_QUESTIONS)

    async def forecast(self, asked: Asked) -> bytes:
        await self._note_question()
        return await self._forecasts(asked)

    async def score(self, pairs: list[tuple[Any, Any]], horizon: str | None) -> bytes:
        await self._note_question()
        return await asyncio.to_thread(self.live.snapshot.answering.scores, pairs, horizon)

    async def add(self, posting: Posting) -> Receipt:
        """Returns once the events are on the disk. They are applied later, in a group."""
        return await self._postings(posting)

    async def caught_up(self) -> None:
        """Waits until all acknowledged events are applied, unless that takes too long."""
        if self.live.snapshot.pending:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._applies(True), _LONGEST_WAIT)

    @asynccontextmanager
    async def running(self, _: object) -> AsyncIterator[None]:
        tasks = [
            asyncio.create_task(job) for job in (self._keep_applying(), self._keep_maintaining())
        ]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await self._maintain(closing=True)

    async def _note_question(self) -> None:
        """Counts a question, which in light traffic waits for pending events to be applied."""
        self._asked_at.append(now := time.monotonic())
        if now - self._asked_at[0] > _BUSY_SECONDS:
            await self.caught_up()

    async def _answer(self, batch: list[Asked]) -> list[bytes | LinkcastError]:
        return self.live.snapshot.answering.forecasts(batch)

    async def _commit(self, postings: list[Posting]) -> list[Receipt | LinkcastError]:
        try:
            return await self._as_writer(self.live.add, postings)
        except LinkcastError as error:
            raise Unavailable(str(error)) from error

    async def _apply(self, wants_all: list[bool]) -> list[None]:
        await asyncio.to_thread(self.live.apply, any(wants_all))
        return [None] * len(wants_all)

    async def _keep_applying(self) -> None:
        least, most = _REST_SECONDS
        while True:
            started = time.monotonic()
            try:
                await self._applies(False)
                rest = (time.monotonic() - started) / _APPLY_SHARE
            except Exception:
                log.exception("The latest events are safe in the journal, but can't be applied.")
                rest = most
            await asyncio.sleep(min(max(rest, least), most))

    async def _keep_maintaining(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            await self._maintain()

    async def _maintain(self, closing: bool = False) -> None:
        try:
            await self._as_writer(self.live.maintain, closing)
        except Exception as error:
            log.warning(f"{error} The service answers from the model as it last was.")

    async def _as_writer(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._writer, work, *arguments)
