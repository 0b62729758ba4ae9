"""Builds the commands and environments of workers and Flower, and finds free ports."""

import os
import secrets
import socket
from ipaddress import ip_address
from pathlib import Path

from pas2_core.errors import SettingsError
from pas2_core.settings import Settings, provider_of

from .processes import Child, python_module

_CELERY = "pas2.stack.celery_main"


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def allocator_env(*, local_model: bool = False) -> dict[str, str]:
    """Tunes glibc's allocator for a worker. The operator's own tunables come last, and so win."""
    tunables = [
        # Each thread has a cache of freed blocks. In hundreds of threads these fill slowly, by
        # about 1 MB for each 1,000 checks.
        "glibc.malloc.tcache_count=0",
        # Gigabytes of weights load, and are read, faster in huge pages.
        "glibc.malloc.hugetlb=1" if local_model else None,
        os.environ.get("GLIBC_TUNABLES"),
    ]
    return {"GLIBC_TUNABLES": ":".join(filter(None, tunables))}


def worker_env(settings: Settings, url: str | None = None) -> dict[str, str]:
    """Variables for the settings that a command line can change. A worker reads the rest itself."""
    return {
        "PAS2_TARGET_MODEL": settings.target_model,
        "PAS2_PARAPHRASE_MODEL": settings.paraphrase_model,
        "PAS2_JUDGE_MODEL": settings.judge_model,
        "PAS2_VERIFIER_MODELS": f"[{','.join(settings.verifier_models)}]",
        "PAS2_ALLOWED_MODELS": f"[{','.join(settings.allowed_models)}]",
        "PAS2_CONCURRENCY": str(settings.concurrency),
        "PAS2_JUDGE_ONLY": str(settings.judge_only),
        **({"PAS2_METHODS": ",".join(settings.methods)} if settings.methods else {}),
        **({"PAS2_REDIS_URL": url} if url else {}),
        **allocator_env(local_model="local" in map(provider_of, settings.needed_models)),
    }


def worker_command() -> list[str]:
    name = f"pas2-{secrets.token_hex(3)}@{socket.gethostname()}"
    return python_module(_CELERY, "worker", name)


def worker(settings: Settings, url: str | None = None, log: Path | None = None) -> Child:
    return Child("The worker", worker_command(), worker_env(settings, url), log)


def flower_command(host: str, port: int) -> list[str]:
    return python_module(_CELERY, "flower", f"--address={host}", f"--port={port}")


def flower_env(settings: Settings, host: str) -> dict[str, str]:
    """Flower's login as a variable, since other users could read it on a command line."""
    login = settings.flower_auth.get_secret_value() if settings.flower_auth else ""
    if login and (not all(login.partition(":")) or "," in login):
        raise SettingsError("PAS2_FLOWER_AUTH: must be user:password, with no comma")
    if not login and not is_loopback(host):
        raise SettingsError(
            "Flower shows the fleet's tasks and settings: set PAS2_FLOWER_AUTH to user:password."
        )
    return {"FLOWER_BASIC_AUTH": login} if login else {}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def free_port(wanted: int | None, usual: int, flag: str) -> int:
    """The port that was asked for, or else the usual one or any other that is free."""
    for port in [usual, 0] if wanted is None else [wanted]:
        try:
            with socket.create_server(("127.0.0.1", port)) as probe:
                return int(probe.getsockname()[1])
        except OSError:
            continue
    raise SettingsError(f"Port {wanted} is in use: choose another with {flag}.")


def is_listening(port: int) -> bool:
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=1):
            return True
    except OSError:
        return False
