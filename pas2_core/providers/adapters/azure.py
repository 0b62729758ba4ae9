"""The adapter for Azure OpenAI, where a model's name is that of its deployment."""

from typing import Any

import httpx2

from pas2_core.providers.base import Call, Diagnosis
from pas2_core.providers.failures import MESSAGES

from .compatible import Compatible, cards_of


class Azure(Compatible):
    #: Reasoning models take only this field, and a deployment's name does not say which it is.
    limit_field = "max_completion_tokens"
    books_max_tokens = True
    api_path = "/openai/v1"
    messages = MESSAGES | {
        "unknown_model": "{model} is no deployment of the resource at {URL}: "
        "name the deployment, as in azure:DEPLOYMENT."
    }

    def headers(self) -> dict[str, str]:
        """The dated API reads a key only from `api-key`."""
        return super().headers() | ({"api-key": self.key} if self.key else {})

    def chat_url(self, call: Call) -> httpx2.URL:
        if self._is_dated() and self.base_url.path.endswith("/openai/v1"):
            return self._dated_url(f"deployments/{call.name}/chat/completions")
        return super().chat_url(call)

    def cards(self) -> list[dict[str, Any]]:
        url = self._dated_url("models") if self._is_dated() else self.url("models")
        return cards_of(self.provider, self.get(url))

    def _is_dated(self) -> bool:
        """Whether the address asks for a version of the API from before `/openai/v1`."""
        version = self.base_url.params.get("api-version", "")
        return version[:4].isdigit() and "/openai/" in self.base_url.path

    def _dated_url(self, route: str) -> httpx2.URL:
        resource = self.base_url.path.rpartition("/openai/")[0]
        return self.base_url.copy_with(path=f"{resource}/openai/{route}")

    def unlisted(self, name: str) -> Diagnosis:
        return Diagnosis("ok", "The key works. Azure does not list deployments.")
