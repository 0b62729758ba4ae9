"""Chat models that run in this process, on mistral.rs."""

import logging
import os
import shutil
import threading
from datetime import date
from hashlib import sha256
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from filelock import FileLock

from pas2_core.errors import ProviderError, SettingsError
from pas2_core.models import Prompt, Reply, Usage

from .base import JsonMode
from .hub import model_folder
from .wire import without_thinking

log = logging.getLogger(__name__)

#: A small model on a CPU writes 4 to 15 tokens a second, and rambles once it has answered.
MAX_TOKENS = {"target": 96, "paraphrase": 400, "judge": 600, "probe": 4}
#: mistral.rs 0.9.5 never frees its prefix cache: a 1.7B model grew to 23 GB in 200 calls.
_NO_PREFIX_CACHE = {"prefix_cache_n": 0}


def require_runtime() -> None:
    if find_spec("mistralrs") is None:
        raise SettingsError('Local models need the "local" extra: pip install ".[local]"')


class LocalProvider:
    def __init__(self, cache: Path) -> None:
        require_runtime()
        self._cache = cache / "models"
        self._runners: dict[str, Any] = {}
        self._lock = threading.RLock()  # A Runner is not re-entrant, and uses every core.

    def load(self, name: str) -> Any:
        with self._lock:
            if name not in self._runners:
                folder = model_folder(name)
                try:
                    self._runners[name] = self._quantised(folder)
                except (ValueError, RuntimeError, OSError) as error:
                    cause = str(error).partition("\n")[0]
                    raise SettingsError(f"local:{name} cannot be loaded: {cause}") from error
            return self._runners[name]

    def _quantised(self, folder: Path) -> Any:
        """Quantise on the first load and save the weights, which halves every later load."""
        os.environ.setdefault("RUST_LOG", "error")
        runtime: Any = import_module("mistralrs")  # Its stubs do not match it.

        files = sorted((f.name, f.stat().st_size, f.stat().st_mtime) for f in folder.iterdir())
        identity = repr((str(folder.resolve()), files, version("mistralrs")))
        saved = self._cache / sha256(identity.encode()).hexdigest()[:16]
        self._cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{saved}.lock"):
            if not saved.exists():
                log.info("Quantising %s. This happens once.", folder)
                partial = saved.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                which = runtime.Which.Plain(
                    model_id=str(folder), write_uqff=str(partial / "q8.uqff")
                )
                runner = runtime.Runner(which, in_situ_quant="Q8_0", **_NO_PREFIX_CACHE)
                partial.rename(saved)
                return runner
        shards = [str(shard) for shard in sorted(saved.glob("*.uqff"))]
        which = runtime.Which.Plain(model_id=str(folder), from_uqff=shards)
        return runtime.Runner(which, **_NO_PREFIX_CACHE)

    def send(self, name: str, prompt: Prompt, mode: JsonMode, timeout: float) -> Reply:
        from mistralrs import ChatCompletionRequest

        request = ChatCompletionRequest(
            model="default",
            messages=[{"role": m.role, "content": m.content} for m in prompt.messages],
            max_tokens=prompt.max_tokens or MAX_TOKENS[prompt.role],
            temperature=prompt.temperature or 0.0,
        )
        try:
            with self._lock:
                response = self.load(name).send_chat_completion_request(request)
        except SettingsError as error:
            raise ProviderError("unknown_model", str(error)) from error
        except ValueError as error:
            too_long = "length" in str(error).lower()
            code = "prompt_too_long" if too_long else "bad_request"
            cause = "the prompt is too long" if too_long else "the runtime refused the prompt"
            raise ProviderError(code, f"local:{name} failed: {cause}.", str(error)[:300]) from error
        choice, used = response.choices[0], response.usage
        text, cut_off = without_thinking(choice.message.content or ""), choice.finish_reason
        if not text and cut_off != "length":
            raise ProviderError("empty_answer", f"local:{name} wrote no text.")
        usage = Usage(
            calls=1, input_tokens=used.prompt_tokens, output_tokens=used.completion_tokens
        )
        return Reply(text, "cut_off" if cut_off == "length" else "ok", name, usage)

    def listing(self) -> dict[str, date | None]:
        return dict.fromkeys(self._runners)
