"""Loads settings from arguments, then the environment, then `.env`. See docs/settings.md."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_cache_path, user_data_path
from pydantic import BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict
from pydantic_settings import SettingsError as UnreadableSetting

from pas2_core.errors import SettingsError, first_problem

from .embedded import EmbeddedSettings
from .history import HistorySettings
from .judges import JudgeSettings
from .providers import (
    Endpoint,
    ProviderSettings,
    Quota,
    needs_model,
    provider_of,
    variable,
)
from .queue import QueueSettings
from .serving import ServingSettings

__all__ = ["Endpoint", "Quota", "Settings", "needs_model", "provider_of", "variable"]


class Settings(
    BaseSettings,
    ProviderSettings,
    JudgeSettings,
    QueueSettings,
    ServingSettings,
    HistorySettings,
    EmbeddedSettings,
):
    model_config = SettingsConfigDict(
        env_prefix="PAS2_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        populate_by_name=True,
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("pas2"))
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("pas2"))

    log_format: Literal["text", "json"] = "text"
    log_level: Annotated[
        Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(lambda v: str(v).upper())
    ] = "INFO"

    @classmethod
    def load(cls, **arguments: Any) -> Self:
        """Read the settings, raising a one-line `SettingsError` that names the variable."""
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            return cls(**given)
        except ValidationError as error:
            field, problem = first_problem(error)
            name = field.split(".")[0].upper()
            prefix = "" if name.endswith("_API_KEY") else "PAS2_"
            raise SettingsError(f"{prefix}{name}: {problem}") from None
        except UnreadableSetting as error:
            field = "".join(re.findall(r'field "(\w+)"', str(error))).upper()
            raise SettingsError(f"PAS2_{field}: must be a JSON object") from None
        except (UnicodeDecodeError, OSError) as error:
            raise SettingsError(f".env cannot be read as UTF-8 text: {error}") from None
