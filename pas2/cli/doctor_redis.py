"""Checks Redis for `pas2 doctor`: its version, its user's ACL, its disk and its memory."""

from collections.abc import Iterator
from typing import Any, Literal

from pas2.client import Client
from pas2_core.jobs.connection.permissions import gaps

#: A level and a message.
Said = tuple[Literal["ok", "warning", "problem"], str]

#: Shares of `maxmemory`: where the warning starts, and where `submit` rejects new jobs.
_NEARLY_FULL, _FULL = 0.7, 0.8


def redis_findings(client: Client) -> list[Said]:
    """Raises `Unavailable` if Redis is away, has a full disk, or could never run a job."""
    info = client.inspector.server()
    version = info.get("valkey_version") or info.get("redis_version")
    where = client.link.where
    found: list[Said] = [
        ("ok", f"Version {version} at {where}." if info else f"It answers at {where}.")
    ]
    found += _permissions(client)
    if info:
        found += [*_persistence(info), *_memory(info)]
    if client.link.address.service and info.get("connected_slaves") == 0:
        found.append(("warning", "The primary has no replica, so Sentinel cannot fail over."))
    return found


def _permissions(client: Client) -> list[Said]:
    found: list[Said] = [
        ("warning" if gap.kind == "info" else "problem", gap.message) for gap in gaps(client.link)
    ]
    return found or [("ok", "Its user may do all that PAS2 needs.")]


def _persistence(info: dict[str, Any]) -> Iterator[Said]:
    if not info.get("aof_enabled"):
        yield "warning", "Persistence is off, so a restart loses jobs: set appendonly yes."
    elif "err" in (info.get("aof_last_write_status"), info.get("aof_last_bgrewrite_status")):
        yield "problem", "The append-only file cannot be written: look at Redis's disk."
    else:
        yield "ok", "Persistence is on (appendonly yes)."


def _memory(info: dict[str, Any]) -> Iterator[Said]:
    policy, limit = info.get("maxmemory_policy", "noeviction"), info.get("maxmemory", 0)
    if policy != "noeviction":
        message = f"The eviction policy {policy} can drop jobs: set maxmemory-policy noeviction."
        yield "problem" if limit else "warning", message
    else:
        yield "ok", "It never evicts (maxmemory-policy noeviction)."
    if not limit:
        yield "ok", "It has no maxmemory, so only PAS2_MAX_BACKLOG limits the jobs that it takes."
    elif (share := info["used_memory"] / limit) > _NEARLY_FULL:
        message = (
            f"Memory is {share:.0%} full, and submit refuses what would take it past {_FULL:.0%}: "
            "run `pas2 jobs free`, or raise maxmemory."
        )
        yield "problem" if share > _FULL else "warning", message
