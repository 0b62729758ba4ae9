"""Finding a Redis server, and running one that only this user can reach."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from pas2_core.errors import SettingsError, Unavailable
from pas2_core.jobs.connection.link import Link

from .processes import Child

_INSTALL = (
    "Install Redis 7 or Valkey (apt install redis-server, brew install valkey), "
    "or set PAS2_REDIS_URL."
)
#: The default maxmemory. Rewriting its file can double Redis's use, and workers need the rest.
_SHARE_OF_MEMORY = 0.25
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def find_server(cache: Path) -> str:
    """The path of a Redis on PATH, or else of conda-forge's Valkey, fetched once into the cache."""
    for name in ("redis-server", "valkey-server"):
        if (found := shutil.which(name)) and _is_recent(found):
            return found
    home = cache.expanduser().resolve() / "valkey"
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{home}.lock"):
            if not (home / "complete").exists():
                _fetch(home)
                (home / "complete").touch()
    except OSError as error:
        raise SettingsError(f"PAS2_CACHE_DIR cannot be written: {error}") from None
    return str(home / "bin" / "valkey-server")


def _is_recent(server: str) -> bool:
    try:
        said = subprocess.run([server, "--version"], capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    version = re.search(rb"v=(\d+)", said)
    return version is not None and int(version[1]) >= 7


def _fetch(home: Path) -> None:
    try:
        import rattler
    except ImportError:
        raise SettingsError(
            f'No Redis server was found. {_INSTALL} The "downloads" extra can also fetch one.'
        ) from None

    async def install() -> None:
        virtual = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], ["valkey-server"], virtual_packages=virtual)
        await rattler.install(records, target_prefix=home, show_progress=False)

    print("Fetching Valkey, a Redis server (about 16 MB). This happens once.", file=sys.stderr)
    shutil.rmtree(home, ignore_errors=True)
    try:
        asyncio.run(asyncio.wait_for(install(), 300))
    except Exception as error:  # rattler's errors have no common root.
        raise SettingsError(
            f"No Redis was found, and the download failed ({type(error).__name__}). {_INSTALL}"
        ) from error


def usable_memory() -> int:
    """The machine's memory in bytes, or the container's limit if that is lower."""
    sizes = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # The file holds "max" where there is no limit.
            sizes.append(int(Path(limit).read_text()))
    return min(sizes)


def server(
    binary: str, folder: Path, socket: Path, *, durable: bool, maxmemory: int | None = None
) -> Child:
    """A Redis that listens on a socket only. Unless `durable`, its folder goes when it ends."""
    socket.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if socket.parent.stat().st_uid != os.getuid():
        raise SettingsError(f"{socket.parent} belongs to another user: change PAS2_DATA_DIR.")
    options = {
        "port": "0",
        "unixsocket": str(socket),
        "unixsocketperm": "600",
        "dir": str(folder),
        "save": "",
        "appendonly": "yes" if durable else "no",
        "maxmemory": str(maxmemory or int(usable_memory() * _SHARE_OF_MEMORY)),
        "maxmemory-policy": "noeviction",
    }
    command = [binary, *(word for name, value in options.items() for word in (f"--{name}", value))]
    return Child(
        "Redis",
        command,
        env={"LC_ALL": "C"},  # Redis exits if the user's locale is not installed.
        log=folder / "redis.log",
        grace=30 if durable else 0,
        scratch=None if durable else folder,
    )


def answers(link: Link) -> bool:
    try:
        with link.redis() as redis:
            return bool(redis.ping())
    except Unavailable:
        return False


def start(child: Child, link: Link) -> None:
    """Start Redis, and return once it has loaded its data."""
    child.start()
    while not answers(link):
        if not child.alive:
            raise child.failure()
        time.sleep(0.02)
