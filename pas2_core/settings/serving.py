"""Settings of the HTTP API, Flower and webhooks."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, SecretStr
from pydantic_settings import NoDecode

from .values import HttpUrl, Key, Seconds, split_names


class ServingSettings(BaseModel):
    api_token: Key | None = None
    #: Sees every project, as `api_token` does, but leaves loopback open to callers with no token.
    dashboard_token: Key | None = None
    stream_keepalive: Seconds = 10
    #: How long a gateway's question is kept for its answer. LiteLLM waits this long for a model.
    gateway_call_retention: Seconds = 600
    #: The share of traces that are checked.
    trace_sample: float = Field(1, ge=0, le=1)
    flower_auth: SecretStr | None = None
    webhook_allow: Annotated[list[HttpUrl], NoDecode, BeforeValidator(split_names)] = []
    webhook_secret: Key | None = None
