"""Settings of the queue: where Redis is, and the limits on jobs."""

from typing import Annotated

from pydantic import BaseModel, Field, PositiveInt, SecretStr

from .values import Seconds


class QueueSettings(BaseModel):
    redis_url: SecretStr | None = None
    prefix: str = Field("pas2", pattern=r"^[\w.:-]+$")
    concurrency: PositiveInt = 400
    job_deadline: Seconds = 1800
    lease: Annotated[Seconds, Field(ge=1)] = 12
    #: For how long a model may answer only with 429s before it counts as down.
    throttle_patience: Seconds = 80
    retention: Annotated[Seconds, Field(ge=1)] = 7 * 86400
    max_backlog: PositiveInt = 1_000_000
    max_query_chars: PositiveInt = 8000
    max_request_bytes: PositiveInt = 1_000_000
