"""The schema's Alembic revisions, and a filter for a host that has Alembic too."""

from collections.abc import Callable, Mapping
from typing import Any

__all__ = ["include_name", "include_name_for"]


def include_name_for(*schemas: str) -> Callable[[str | None, str, Mapping[Any, str | None]], bool]:
    """An `include_name` hook that keeps a host's autogenerate away from these perdure schemas."""

    def include_name(name: str | None, type_: str, parent_names: Mapping[Any, str | None]) -> bool:
        return (name if type_ == "schema" else parent_names.get("schema_name")) not in schemas

    return include_name


include_name = include_name_for("perdure")
