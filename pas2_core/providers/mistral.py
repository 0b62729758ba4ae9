"""Mistral, through its SDK."""

from datetime import date

import httpx2
from mistralai.client import Mistral, errors
from mistralai.client._hooks import HookContext
from mistralai.client.utils.logger import NoOpLogger

from pas2_core.models import Prompt
from pas2_core.settings import Endpoint

from .base import Exchange, JsonMode
from .failures import failure_of, no_response
from .transport import http_client, timeouts
from .wire import request_body


class MistralProvider:
    """Calls the SDK's `do_request`. Its `chat.complete` costs several times as much CPU, takes no
    extra body fields and hides the rate-limit headers."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._key = endpoint.key.get_secret_value() if endpoint.key else ""
        self._http = http_client()
        self.client = Mistral(
            api_key=self._key,
            server_url=endpoint.url.rstrip("/").removesuffix("/v1") if endpoint.url else None,
            client=self._http,
            debug_logger=NoOpLogger(),  # The SDK's own would log the key.
        )
        config = self.client.sdk_configuration
        base = config.get_server_details()[0]
        self._chat = self.client.chat
        self._url = httpx2.URL(f"{base}/v1/chat/completions")
        self._headers = httpx2.Headers(
            {
                "authorization": f"Bearer {self._key}",
                "accept": "application/json",
                "user-agent": config.user_agent,
            }
        )
        self._context = HookContext(
            config=config,
            base_url=base,
            operation_id="chat_completion_v1_chat_completions_post",
            oauth2_scopes=None,
            security_source=config.security,
            tags=["chat"],
            extensions=None,
        )

    def send(self, name: str, prompt: Prompt, mode: JsonMode, timeout: float) -> Exchange:
        request = httpx2.Request(
            "POST",
            self._url,
            headers=self._headers,
            json=request_body(name, prompt, mode, "max_tokens"),
            extensions={"timeout": timeouts(timeout).as_dict()},
        )
        try:
            response = self._chat.do_request(self._context, request, lambda _: False)
        except httpx2.HTTPError as error:
            timed_out = isinstance(error, httpx2.TimeoutException)
            raise no_response(f"mistral:{name}", timed_out=timed_out) from error
        except (ValueError, KeyError):  # One of the SDK's hooks could not read the body.
            return Exchange(200, b"")
        return Exchange(response.status_code, response.content, dict(response.headers.items()))

    def listing(self) -> dict[str, date | None]:
        try:
            cards = self.client.models.list(timeout_ms=10_000).data or []
        except errors.MistralError as error:
            exchange = Exchange(error.status_code, error.body.encode())
            raise failure_of("mistral", exchange, self._key) from None
        except httpx2.HTTPError:
            raise no_response("mistral", timed_out=False) from None
        return {
            name: ends.date() if (ends := getattr(card, "deprecation", None)) else None
            for card in cards
            for name in (getattr(card, "id", ""), *(getattr(card, "aliases", None) or ()))
        }
