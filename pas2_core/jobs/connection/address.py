"""Parses `PAS2_REDIS_URL` into the address, the login and the TLS options of Redis."""

import os
from dataclasses import dataclass, field
from hashlib import sha1
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, quote, unquote

import redis
from redis.connection import parse_url

from pas2_core.errors import SettingsError
from pas2_core.settings import Settings

_LOGIN = ("username", "password")
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_SENTINEL_SCHEMES = ("redis+sentinel", "rediss+sentinel")
_SENTINEL_PORT = 26379
#: A socket's whole path is limited to about 100 bytes.
_LONGEST_SOCKET_FOLDER = 85
_FORMS = (
    "PAS2_REDIS_URL: must be redis://host:port/0, rediss://host:port/0, unix:///path or "
    "redis+sentinel://host:port,host:port/service/0"
)


def own_socket(data_dir: Path) -> Path:
    """Where the Redis of `pas2 up` listens."""
    folder = data_dir.expanduser().resolve()
    if len(os.fsencode(folder)) > _LONGEST_SOCKET_FOLDER:
        digest = sha1(os.fsencode(folder), usedforsecurity=False).hexdigest()[:12]
        folder = Path("/tmp", f"pas2-{os.getuid()}-{digest}")
    return folder / "redis.sock"


def configured_url(settings: Settings) -> str:
    """`PAS2_REDIS_URL`, or else the address that `pas2 up` has or would have."""
    if settings.redis_url:
        return settings.redis_url.get_secret_value()
    return f"unix://{quote(str(own_socket(settings.data_dir)))}"


@dataclass(frozen=True)
class Address:
    """Where Redis is: a socket's `path`, one server in `hosts`, or the Sentinels of a `service`.

    `login`, `sentinel_login` and `tls` hold options by redis-py's names for them.
    """

    path: str | None = None
    hosts: tuple[tuple[str, int], ...] = ()
    service: str | None = None
    database: int = 0
    login: dict[str, str] = field(default_factory=dict, repr=False)
    sentinel_login: dict[str, str] = field(default_factory=dict, repr=False)
    #: Empty if the connection is not encrypted.
    tls: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, url: str) -> Self:
        """Options that a URL carries for an application's own client are passed over."""
        url = url.strip().replace("redis+socket://", "unix://", 1).replace("virtual_host=", "db=")
        try:
            if url.partition("://")[0] in _SENTINEL_SCHEMES:
                return cls._of_sentinels(url)
            return cls._of_server(f"unix://{quote(url)}" if url.startswith("/") else url)
        except ValueError:
            raise SettingsError(_FORMS) from None

    @classmethod
    def _of_server(cls, url: str, port: int = 6379) -> Self:
        options = dict(parse_url(url))  # type: ignore[no-untyped-call]
        host = options.get("host", "localhost"), options.get("port", port)
        return cls(
            path=options.get("path"),
            hosts=() if "path" in options else (host,),
            database=options.get("db", 0),
            login={name: options[name] for name in _LOGIN if name in options},
            tls=_tls(options) if options.get("connection_class") is redis.SSLConnection else {},
        )

    @classmethod
    def _of_sentinels(cls, url: str) -> Self:
        """Each Sentinel is read as a URL of its own, so a login is written as in any other."""
        scheme, _, rest = url.replace("+sentinel", "", 1).partition("://")
        rest, _, query = rest.partition("?")
        authority, _, path = rest.partition("/")
        login, at, hosts = authority.rpartition("@")
        service, _, database = path.rstrip("/").partition("/")
        if not service or not all(hosts.split(",")) or int(database or 0) < 0:
            raise ValueError
        each = [
            cls._of_server(f"{scheme}://{login}{at}{host}/{database}?{query}", _SENTINEL_PORT)
            for host in hosts.split(",")
        ]
        extra = dict(parse_qsl(query))
        return cls(
            hosts=tuple(host for one in each for host in one.hosts),
            service=unquote(service),
            database=each[0].database,
            login=each[0].login,
            sentinel_login={n: extra[f"sentinel_{n}"] for n in _LOGIN if f"sentinel_{n}" in extra},
            tls=each[0].tls,
        )

    @property
    def places(self) -> list[str]:
        """Each host as `host:port`."""
        return [
            f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for host, port in self.hosts
        ]

    def __str__(self) -> str:
        """The address without its password, for messages."""
        if self.service:
            return f"{','.join(self.places)}/{self.service}"
        return self.path or self.places[0]


def _tls(options: dict[str, Any]) -> dict[str, Any]:
    """Spell out every TLS check, because redis-py, kombu and Flower differ in their defaults."""
    required = str(options.get("ssl_cert_reqs", "required")).lower().removeprefix("cert_")
    if required not in ("required", "optional", "none"):
        raise SettingsError("PAS2_REDIS_URL: ssl_cert_reqs must be required, optional or none")
    return {
        "ssl_cert_reqs": required,
        "ssl_check_hostname": required != "none" and options.get("ssl_check_hostname", True),
        **{name: options[name] for name in _TLS_FILES if name in options},
    }
