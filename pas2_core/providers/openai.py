"""OpenAI and every server that speaks its format, through its SDK."""

from datetime import date
from urllib.parse import urlsplit

import httpx2
import openai

from pas2_core.errors import ProviderError
from pas2_core.models import Prompt
from pas2_core.settings import Endpoint

from .base import Exchange, JsonMode
from .failures import failure_of, no_response
from .transport import http_client, timeouts
from .wire import request_body


class OpenAIProvider:
    """Calls the SDK's `post`, which skips the typed transforms of `chat.completions.create`."""

    def __init__(self, provider: str, endpoint: Endpoint) -> None:
        self._provider = provider
        self._key = endpoint.key.get_secret_value() if endpoint.key else None
        self._max_tokens = "max_completion_tokens" if provider == "openai" else "max_tokens"
        self.client = openai.OpenAI(
            # With no key the SDK would read OPENAI_API_KEY, and send it to another party's server.
            api_key=self._key or "none",
            base_url=_base_url(endpoint.url),
            max_retries=0,
            http_client=http_client(),
        )
        if provider != "openai":
            self.client.organization = self.client.project = None

    def send(self, name: str, prompt: Prompt, mode: JsonMode, timeout: float) -> Exchange:
        try:
            response = self.client.post(
                "/chat/completions",
                body=request_body(name, prompt, mode, self._max_tokens),
                cast_to=httpx2.Response,
                options={"timeout": timeouts(timeout)},
            )
        except openai.APIStatusError as error:
            response = error.response
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            timed_out = isinstance(error, openai.APITimeoutError)
            raise no_response(f"{self._provider}:{name}", timed_out=timed_out) from error
        return Exchange(response.status_code, response.content, dict(response.headers.items()))

    def listing(self) -> dict[str, date | None]:
        try:
            cards = self.client.models.list(timeout=10).data
            return {
                card.id: date.fromisoformat(ends[:10]) if (ends := card.shutdown_date) else None
                for card in cards
            }
        except openai.APIStatusError as error:
            exchange = Exchange(error.status_code, error.response.content)
            raise failure_of(self._provider, exchange, self._key) from None
        except openai.APIConnectionError:
            raise no_response(self._provider, timed_out=False) from None
        except (ValueError, TypeError, AttributeError):
            raise ProviderError("bad_reply", f"{self._provider} sent no model list.") from None


def _base_url(url: str | None) -> str | None:
    """Add `/v1`, unless the path names a version already, as `/v1beta/openai` does."""
    if url is None:
        return None
    url = url.rstrip("/")
    parts = urlsplit(url).path.split("/")
    return url if any(p[:1] == "v" and p[1:2].isdigit() for p in parts) else f"{url}/v1"
