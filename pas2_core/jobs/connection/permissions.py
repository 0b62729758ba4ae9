"""Finds out, without writing, what a Redis user's ACL lacks of the permissions PAS2 needs."""

import logging
import re
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from redis.exceptions import NoPermissionError, ResponseError

from pas2_core.errors import BacklogFull, SettingsError, Unavailable

from .link import Link

log = logging.getLogger(__name__)

_LOST = {
    "jobs": "do all that a job needs",
    "channels": "publish and subscribe, so waiting is slow and Flower is empty",
    "info": "run INFO, so nothing keeps Redis from filling up",
}
#: The commands of Celery and of our Python code. Those of the scripts are read from their source.
_COMMANDS = """
    del exists expire get hdel hget hgetall hincrby hincrbyfloat hkeys hmget hset hvals
    incrby info lindex llen lpush lrange mget pexpire ping publish rpop sadd scard set setex
    smembers srem subscribe time unsubscribe xack xautoclaim xrange zadd zcard zcount zrange zrem
    xdel xlen zmscore
""".split()  # noqa: SIM905
#: Commands whose arguments must have a certain form to be checked. KEY is one of our keys.
_WITH_ARGUMENTS = {
    "blmpop": "blmpop 1 1 KEY RIGHT",
    "eval": "eval source 1 KEY",
    "evalsha": "evalsha digest 1 KEY",
    "script|load": "script load source",
    "xgroup": "xgroup create KEY group 0",
    "xinfo": "xinfo groups KEY",
    "xreadgroup": "xreadgroup GROUP group reader STREAMS KEY >",
}
#: The most arguments that any command in `_COMMANDS` or in a script requires.
_MOST_ARGUMENTS = 5


class Gap(NamedTuple):
    """`kind` is what cannot work: `jobs`, `channels` or `info`."""

    kind: str
    message: str


def gaps(link: Link) -> list[Gap]:
    """What the user's ACL lacks. Each gap says what it costs, and which command closes it."""
    user = link.address.login.get("username", "default")
    rules: dict[str, list[str]] = {}
    for rule in missing_rules(link):
        rules.setdefault(_kind_of(rule), []).append(rule)
    return [
        Gap(
            kind,
            f"The Redis user {user} may not {_LOST[kind]}. "
            f"Allow it with: ACL SETUSER {user} {' '.join(some)}",
        )
        for kind, some in rules.items()
    ]


def require_permissions(link: Link) -> None:
    """Raise `SettingsError` if the ACL forbids a command that jobs need. Log the lesser gaps.

    A script stops halfway at a forbidden command, and Redis does not undo its writes.
    """
    with suppress(Unavailable, BacklogFull):
        for gap in gaps(link):
            if gap.kind == "jobs":
                raise SettingsError(gap.message)
            log.warning("%s", gap.message)


def _kind_of(rule: str) -> str:
    if rule.startswith("&") or rule in ("+publish", "+subscribe", "+unsubscribe"):
        return "channels"
    return "info" if rule == "+info" else "jobs"


def missing_rules(link: Link) -> list[str]:
    """The rules that the user lacks, as `ACL SETUSER` takes them: `+info`, `&pas2:*`.

    Redis checks a command against the ACL when it joins a transaction. So each one joins a
    transaction that is never run, on a connection that is then closed.
    """
    connection = link.pool.separate_connection()
    with link.redis(), ExitStack() as cleanup:
        cleanup.callback(connection.disconnect)
        connection.connect()
        if rejection := _rejection(connection, ["multi"]):
            return ["+@transaction"] if isinstance(rejection, NoPermissionError) else []
        commands = {*_COMMANDS, *_WITH_ARGUMENTS, *_commands_of_scripts()}
        rules = {_rule_lacking(connection, command, link.prefix) for command in commands}
    return sorted(filter(None, rules))


def _rule_lacking(connection: Any, command: str, prefix: str) -> str | None:
    key = f"{prefix}permissions"
    words = [key if w == "KEY" else w for w in _WITH_ARGUMENTS.get(command, command).split()]
    for count in range(_MOST_ARGUMENTS + 1):  # Redis counts arguments before it asks the ACL.
        rejection = _rejection(connection, [*words, *[key] * count])
        said = str(rejection).lower()
        if isinstance(rejection, NoPermissionError):
            if "to run" in said:
                return f"+{command}"
            return f"&{prefix}*" if "channel" in said else f"~{prefix}*"
        if "wrong number of arguments" not in said:
            break
    return None


def _rejection(connection: Any, words: list[str]) -> ResponseError | None:
    connection.send_command(*words, check_health=False)
    try:
        connection.read_response()
    except ResponseError as error:
        return error
    return None


def _commands_of_scripts() -> set[str]:
    scripts = (path.read_text() for path in (Path(__file__).parents[1] / "lua").glob("*.lua"))
    return {name.lower() for text in scripts for name in re.findall(r"call\('(\w+)'", text)}
