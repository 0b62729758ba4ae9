"""The base class of the adapters that speak HTTP: it sends requests and words their failures."""

from collections.abc import Iterable, Mapping
from typing import Any

import httpx2

from pas2_core.errors import ProviderError
from pas2_core.providers.base import Adapter, Exchange
from pas2_core.providers.failures import MESSAGES, ErrorReply, failure, usual_cause
from pas2_core.providers.prices import billed
from pas2_core.providers.transport import BoundedTransport, ReplyTooLarge, timeouts, tls_context
from pas2_core.providers.wire import Tokens
from pas2_core.settings import Settings

_HEADERS = {"accept": "application/json", "accept-encoding": "gzip", "user-agent": "pas2"}
_CAUSES = {
    httpx2.TimeoutException: "timeout",
    httpx2.ProxyError: "proxy",
    ReplyTooLarge: "reply_too_large",
}


class HttpAdapter(Adapter):
    #: What each cause of failure tells the user.
    messages: Mapping[str, str] = MESSAGES

    def __init__(self, provider: str, settings: Settings) -> None:
        super().__init__(provider, settings)
        self._transport = BoundedTransport()
        tls_context()

    def cause(self, reply: ErrorReply) -> str:
        """The key in `messages` for an error reply."""
        return usual_cause(reply)

    def request(
        self, model: str, url: httpx2.URL, headers: Mapping[str, str], body: Any, timeout: float
    ) -> Exchange:
        """POST `body` as JSON, or GET if it is None. Raises `ProviderError` if no response came."""
        request = httpx2.Request(
            "GET" if body is None else "POST",
            url,
            headers={**_HEADERS, **headers},
            json=body,
            extensions={"timeout": timeouts(timeout).as_dict()},
        )
        try:
            return exchange_of(self._transport.handle_request(request))
        except httpx2.HTTPError as error:
            raise self.no_response(model, error) from error

    def no_response(self, model: str, error: Exception) -> ProviderError:
        cause = next((c for kind, c in _CAUSES.items() if isinstance(error, kind)), "connection")
        found = failure(cause, model, self.settings, messages=self.messages)
        if isinstance(error, ReplyTooLarge):
            found.usage = billed(model, Tokens(None, None), self.settings)
        return found

    def refusal(self, model: str, exchange: Exchange, secrets: Iterable[str]) -> ProviderError:
        reply = ErrorReply.of(exchange, secrets)
        return failure(self.cause(reply), model, self.settings, reply, self.messages)


def exchange_of(response: httpx2.Response) -> Exchange:
    return Exchange(response.status_code, response.content, dict(response.headers.items()))
