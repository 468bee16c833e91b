"""The records of bodies and answers, as the OpenAPI page shows them, and their limits."""

from typing import Annotated

from pydantic import AllowInfNan, BaseModel, ConfigDict, Field, Strict, StrictInt, StringConstraints

MOST_RECORDS, MOST_K, LONGEST_TEXT = 10_000, 1000, 1000
NOT_BLANK = r"\S"

_Number = StrictInt | Annotated[float, Strict(), AllowInfNan(False)]
_Value = Annotated[str, StringConstraints(max_length=LONGEST_TEXT, pattern=NOT_BLANK)] | _Number


class Pair(BaseModel):
    src: _Value
    dst: _Value


class Event(BaseModel):
    """Any other field is a column of the log, such as an edge feature or one that it filters by."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, _Value | bool | str | None]

    src: _Value
    dst: _Value | None = Field(None, description="Left out only if the log has no destinations.")
    time: _Value = Field(description="As the log spells it, or in ISO 8601.")


class Scored(Pair):
    probability: float
    low: float
    high: float


class Ranked(Scored):
    rank: int
    is_new: bool


class Health(BaseModel):
    status: str = "ok"
    model: str
    events: int = Field(description="How many the answers rest on.")
    pending: int = Field(description="How many more are acknowledged, and being applied.")
    window: list[str] = Field(description="After the first time, up to and including the second.")
