"""The judges that need no provider, each loaded once a process."""

import pkgutil
import threading

from pas2_core.settings import Settings
from pas2_core.settings.judge_registry import LOCAL_JUDGES

from ..case import Judge

_loaded: dict[str, Judge] = {}
# One lock for each judge, so that `facts` does not wait for a model's download.
_loading: dict[str, threading.Lock] = {}


def load_judge(name: str, settings: Settings) -> Judge:
    """`name` is in `LOCAL_JUDGES`, perhaps with a variant: `nli:MODEL`."""
    if name not in _loaded:
        kind, _, variant = name.partition(":")
        with _loading.setdefault(kind, threading.Lock()):
            if name not in _loaded:
                _loaded[name] = pkgutil.resolve_name(LOCAL_JUDGES[kind][0])(variant, settings)
    return _loaded[name]
