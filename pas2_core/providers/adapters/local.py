"""The adapter for `local:` chat models, which run in this process on mistral.rs."""

import json
import logging
import os
import shutil
import threading
from hashlib import sha256
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from pas2_core.conversation import tool_call_text
from pas2_core.errors import ProviderError, SettingsError
from pas2_core.models import Message, Reply, Usage
from pas2_core.providers.base import Adapter, Call, Diagnosis, Received
from pas2_core.providers.failures import one_line
from pas2_core.providers.hub import downloaded, model_folder
from pas2_core.providers.wire import without_thinking
from pas2_core.settings import Settings

log = logging.getLogger(__name__)

#: A small model on a CPU writes 4 to 15 tokens a second, and rambles once it has answered.
MAX_TOKENS = {"target": 96, "paraphrase": 400, "judge": 600, "probe": 4}
#: mistral.rs 0.9.5 never frees its prefix cache: a 1.7B model grew to 23 GB in 200 calls.
_NO_PREFIX_CACHE = {"prefix_cache_n": 0}
#: A check's answers, written together, take two thirds of the time. More would delay the first.
_CALLS_AT_ONCE = 4


class _Written(NamedTuple):
    text: str
    tool_calls: list[Any]
    finish_reason: str
    usage: Any


def require_runtime() -> None:
    if find_spec("mistralrs") is None:
        raise SettingsError('Local models need the "local" extra: pip install "pas2[local]"')


class Local(Adapter):
    def __init__(self, provider: str, settings: Settings) -> None:
        super().__init__(provider, settings)
        self._cache = settings.cache_dir / "models"
        self._runners: dict[str, Any] = {}
        self._lock = threading.RLock()  # A Runner is not re-entrant.
        self._permits = threading.Semaphore(_CALLS_AT_ONCE)

    def load(self, model: str) -> None:
        self._runner(model.partition(":")[2])

    def _runner(self, name: str) -> Any:
        with self._lock:
            if name not in self._runners:
                require_runtime()
                folder = model_folder(name)
                try:
                    self._runners[name] = self._quantised(folder)
                except (ValueError, RuntimeError, OSError) as error:
                    cause = one_line(str(error).partition("\n")[0])
                    raise SettingsError(f"local:{name} cannot be loaded: {cause}") from error
            return self._runners[name]

    def _quantised(self, folder: Path) -> Any:
        """Quantise on the first load and save the weights, which halves every later load."""
        os.environ.setdefault("RUST_LOG", "error")
        runtime: Any = import_module("mistralrs")  # The package's stubs are wrong.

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

    def send(self, call: Call) -> Received:
        try:
            written = self._complete(call)
        except SettingsError as error:
            raise ProviderError("unknown_model", str(error)) from error
        except ValueError as error:
            too_long = "length" in str(error).lower()
            code = "prompt_too_long" if too_long else "bad_request"
            cause = "the prompt is too long" if too_long else "the runtime refused the prompt"
            detail = one_line(str(error))
            raise ProviderError(code, f"{call.model} failed: {cause}.", detail) from error
        used = written.usage
        usage = Usage(
            calls=1, input_tokens=used.prompt_tokens, output_tokens=used.completion_tokens
        )
        if tools := written.tool_calls:
            calls = [{"name": t.function.name, "arguments": t.function.arguments} for t in tools]
            return Received(Reply(tool_call_text(calls), "tool_call", call.name, usage))
        text = without_thinking(written.text)
        if written.finish_reason == "length":
            return Received(Reply(text, "cut_off", call.name, usage))
        if not text:
            empty = ProviderError("empty_answer", f"{call.model} wrote no text.")
            empty.usage = usage
            raise empty
        return Received(Reply(text, "ok", call.name, usage))

    def _complete(self, call: Call) -> _Written:
        """A streamed request returns at once, so the runtime can batch those of several threads."""
        prompt, runner = call.prompt, self._runner(call.name)
        runtime: Any = import_module("mistralrs")
        request = runtime.ChatCompletionRequest(
            model="default",
            messages=list(map(_plain_turn, prompt.messages)),
            max_tokens=prompt.max_tokens or MAX_TOKENS[prompt.role],
            temperature=prompt.temperature or 0.0,
            tool_schemas=[json.dumps(tool) for tool in prompt.tools] if prompt.tools else None,
            stream=not prompt.tools,
        )
        with self._permits:
            with self._lock:
                response = runner.send_chat_completion_request(request)
                if prompt.tools:
                    return _whole(response)
                # mistral.rs 0.9.5 fails when a quantised model reads two prompts in one step, as it
                # would if they were of one length. The first chunk shows that this one is read.
                first = next(response)
            return _joined([first, *response])

    def diagnose(self, model: str) -> Diagnosis:
        require_runtime()
        if downloaded(model.partition(":")[2]):
            return Diagnosis("ok", "It is on this machine.")
        return Diagnosis("warning", "It will be downloaded on first use.")


def _whole(response: Any) -> _Written:
    choice = response.choices[0]
    text, calls = choice.message.content or "", choice.message.tool_calls or []
    return _Written(text, calls, choice.finish_reason, response.usage)


def _joined(chunks: list[Any]) -> _Written:
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    return _Written(text, [], chunks[-1].choices[0].finish_reason, chunks[-1].usage)


def _plain_turn(message: Message) -> dict[str, str]:
    """A small model's chat template may know no tools, so their calls and results go as text."""
    if message.role == "tool":
        return {"role": "user", "content": f"The tool returned: {message.content}"}
    calls = tool_call_text(message.tool_calls) if message.tool_calls else ""
    return {"role": message.role, "content": "\n".join(filter(None, [message.content, calls]))}
