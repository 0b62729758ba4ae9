"""Alembic's migrations. Whichever process first uses the database runs them."""

import threading
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

#: Alembic keeps the running migration in a global.
_running = threading.Lock()


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def revisions() -> list[str]:
    """The ids of all migrations, newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def upgrade(connection: Connection) -> None:
    """Migrate within the caller's transaction, so that an upgrade cut short leaves no trace."""
    config = _config()
    config.attributes["connection"] = connection
    with _running:
        command.upgrade(config, "head")
