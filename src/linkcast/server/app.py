"""The routes."""

from importlib.metadata import version
from typing import Annotated

from fastapi import Body, Depends, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.security import HTTPBearer

from linkcast.errors import LinkcastError
from linkcast.server.answering import Asked, Options
from linkcast.server.guard import Guard
from linkcast.server.intake import Posting, Receipt
from linkcast.server.records import (
    LONGEST_TEXT,
    MOST_K,
    MOST_RECORDS,
    NOT_BLANK,
    Event,
    Health,
    Pair,
    Ranked,
    Scored,
)
from linkcast.server.service import Service, Unavailable

_JSON = "application/json"
_Horizon = Annotated[
    str | None, Query(max_length=40, description="The window's length. By default the model's own.")
]


def application(service: Service, token: str | None) -> FastAPI:
    app = FastAPI(
        title="linkcast",
        summary="Who links with whom next. Every answer is for the window after the latest event.",
        version=version("linkcast"),
        lifespan=service.running,
        redoc_url=None,
        # This only gives the page a field for the token, which `Guard` checks.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],
        exception_handlers={LinkcastError: _refused, RequestValidationError: _malformed},
    )
    app.add_middleware(Guard, token=token)

    @app.get("/forecast", response_model=list[Ranked])
    async def forecast(
        source: Annotated[str, Query(max_length=LONGEST_TEXT, pattern=NOT_BLANK)],
        k: Annotated[int, Query(ge=1, le=MOST_K)] = 10,
        new_only: bool = False,
        horizon: _Horizon = None,
    ) -> Response:
        """A source's likeliest destinations. An unknown id is a source without a past."""
        answer = await service.forecast(Asked(source, Options(k, new_only, horizon)))
        return Response(answer, media_type=_JSON)

    @app.post("/score", response_model=list[Scored])
    async def score(
        pairs: Annotated[list[Pair], Body(max_length=MOST_RECORDS)], horizon: _Horizon = None
    ) -> Response:
        """Each pair's chance of linking, in the order given."""
        answer = await service.score([(pair.src, pair.dst) for pair in pairs], horizon)
        return Response(answer, media_type=_JSON)

    @app.post("/events")
    async def events(
        events: Annotated[list[Event], Body(max_length=MOST_RECORDS)],
        force: Annotated[bool, Query(description="Take doubtful times and ids too.")] = False,
    ) -> Receipt:
        """Adds all of the events or none, durably. Copies of held events are skipped."""
        return await service.add(Posting([event.model_dump() for event in events], force))

    @app.get("/health")
    async def health() -> Health:
        """What the answers rest on."""
        await service.caught_up()
        answering, pending = service.live.snapshot
        fitted = answering.fitted
        return Health(
            model=fitted.settings.label,
            events=len(fitted.history),
            pending=sum(events.size for events in pending),
            window=list(map(fitted.history.schema.clock.format_instant, fitted.window(None))),
        )

    return app


async def _refused(_: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, 503 if isinstance(error, Unavailable) else 422)


async def _malformed(_: Request, error: RequestValidationError) -> Response:
    """The first fault, in a sentence. FastAPI's own answer would echo the input, or fail to."""
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"][:3])).encode(errors="replace").decode()
    return JSONResponse({"detail": f"{place:.80}: {fault['msg']}. See /docs."}, 422)
