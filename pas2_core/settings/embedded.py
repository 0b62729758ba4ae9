"""Settings of the Redis that PAS2 starts for itself."""

from typing import Annotated

from pydantic import BaseModel, ByteSize, Field

#: An empty Redis takes about 1 MB, and PAS2's scripts and connections a few more.
_LEAST_BYTES = 4_000_000


class EmbeddedSettings(BaseModel):
    redis_maxmemory: Annotated[ByteSize, Field(ge=_LEAST_BYTES)] | None = None
