"""`pas2 serve`: runs the HTTP API."""

from importlib.util import find_spec

import click

from pas2.stack.services import is_loopback
from pas2_core import logs
from pas2_core.errors import SettingsError
from pas2_core.settings import Settings

_EXTRA = ("fastapi", "fastapi_offline", "uvicorn", "prometheus_client", "sqlalchemy", "alembic")


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Any but a loopback address needs PAS2_API_TOKEN.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def serve(host: str, port: int) -> None:
    """Run the HTTP API on PAS2_REDIS_URL, or else on the Redis of `pas2 up`.

    It needs no provider key, and starts no worker. /docs describes the routes.
    """
    if not all(map(find_spec, _EXTRA)):
        raise SettingsError('The HTTP API needs the "server" extra: pip install "pas2[server]"')
    settings = Settings.load()
    if not settings.api_token and not is_loopback(host):
        raise SettingsError(
            f"Anyone who reaches {host} could spend your quota: set PAS2_API_TOKEN, "
            "or leave out --host."
        )
    logs.configure(settings)

    from pas2.server.serving import run

    run(settings, host, port)
