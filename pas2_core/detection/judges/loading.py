"""The judges that need no provider, each loaded once a process."""

import threading

from .protocol import Judge

_loaded: dict[str, Judge] = {}
# One each, so that `facts` does not wait for a model's download.
_loading = {"facts": threading.Lock(), "nli": threading.Lock()}


def load_judge(name: str) -> Judge:
    """`facts`, `nli` or `nli:MODEL`. The imports are here because they are slow."""
    if name not in _loaded:
        kind, _, model = name.partition(":")
        with _loading[kind]:
            if name not in _loaded and kind == "facts":
                from .facts import FactsJudge

                _loaded[name] = FactsJudge()
            elif name not in _loaded:
                from .nli import NliJudge
                from .nli.encoder import DEFAULT_MODEL, CrossEncoder

                _loaded[name] = NliJudge(CrossEncoder(model or DEFAULT_MODEL))
    return _loaded[name]
