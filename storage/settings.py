"""The settings of one harness."""

import math
import os
import re
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, get_args

from attrs import Attribute, evolve, field, frozen
from attrs.validators import optional

from perdure.storage.checks import check_choice, check_number
from perdure.storage.errors import DefinitionError
from perdure.storage.sealing import KEYS_VARIABLE, checked_keys

Mode: TypeAlias = Literal["one_at_a_time", "all"]

SCHEMA_VARIABLE = "PERDURE_SCHEMA"

_SCHEMA_NAME = re.compile(r"(?!pg_)[A-Za-z_][A-Za-z0-9_-]{0,62}")
_ONE_DAY = 86_400
# One statement carries a value several times over, and Postgres takes under 1 GiB in a message.
_LARGEST_VALUE_LIMIT = 128 * 1024 * 1024


def _number(least: float, most: float = math.inf, *, whole: bool = False) -> Any:
    def validate(_: object, setting: "Attribute[Any]", value: object) -> None:
        check_number(value, f"Settings.{setting.name}", least=least, most=most, whole=whole)

    return validate


def _listed(_: object, setting: "Attribute[Any]", value: object) -> None:
    """The choices are those of the setting's type."""
    choices: tuple[Any, ...] = (False, True) if setting.type is bool else get_args(setting.type)
    check_choice(value, f"Settings.{setting.name}", choices)


def _schema_name(_: object, __: object, value: object) -> None:
    if not isinstance(value, str) or not _SCHEMA_NAME.fullmatch(value):
        raise DefinitionError(
            f"Settings.schema is {value!r}.",
            advice="Use at most 63 ASCII letters, digits, hyphens and underscores, beginning"
            " with a letter or an underscore, and not with 'pg_'.",
        )


def _keys(keys: Sequence[str] | None) -> Sequence[str] | None:
    return None if keys is None else checked_keys(keys)


@frozen(kw_only=True)
class Settings:
    """How one process uses the store. Durations are seconds."""

    schema: str = field(
        factory=lambda: os.environ.get(SCHEMA_VARIABLE, "").strip() or "perdure",
        validator=_schema_name,
    )
    concurrency: int = field(default=100, validator=_number(1, whole=True))
    held_runs: int = field(default=1000, validator=_number(1, whole=True))
    park_after: float = field(default=5, validator=_number(0))
    lease: float = field(default=30, validator=_number(0.1, _ONE_DAY))
    poll: float = field(default=1, validator=_number(0.001, _ONE_DAY))
    drain: float = field(default=10, validator=_number(0))
    restart_limit: int = field(default=5, validator=_number(1, whole=True))
    orphan_after: float = field(default=900, validator=_number(0))
    keep: float | None = field(default=None, validator=optional(_number(0)))  # None: for ever
    steering_mode: Mode = field(default="one_at_a_time", validator=_listed)
    follow_up_mode: Mode = field(default="one_at_a_time", validator=_listed)
    after_failed_run: Literal["continue", "withdraw"] = field(default="continue", validator=_listed)
    max_value_bytes: int = field(
        default=32 * 1024 * 1024, validator=_number(1, _LARGEST_VALUE_LIMIT, whole=True)
    )
    # Newest first. With None, they are read from $PERDURE_SECRET_KEYS as a harness opens.
    secret_keys: Sequence[str] | None = field(default=None, repr=False, converter=_keys)
    pooler: bool = field(default=False, validator=_listed)
    connections: int = field(default=16, validator=_number(4, whole=True))


def with_keys_from_environment(settings: Settings) -> Settings:
    if settings.secret_keys is not None:
        return settings
    keys = [key.strip() for key in os.environ.get(KEYS_VARIABLE, "").split(",")]
    return evolve(settings, secret_keys=list(filter(None, keys)))


def stall_timeout(settings: Settings) -> float:
    """How long Postgres puts up with a stalled client: its locks must go before its lease does."""
    return settings.lease * 0.8


def lock_timeout(settings: Settings) -> float:
    return min(5.0, settings.lease / 2)


DEFAULT_SETTINGS = Settings(schema="perdure")  # whatever the environment says
