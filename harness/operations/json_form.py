"""Records as the JSON that the command line and the HTTP API both give."""

from datetime import datetime
from decimal import Decimal

import attrs

from perdure.storage.json_text import Json


def as_json(value: object) -> Json:
    """A cost is a string, so that it stays exact."""
    if attrs.has(kind := type(value)):
        public = (each.name for each in attrs.fields(kind) if not each.name.startswith("_"))
        return {name: as_json(getattr(value, name)) for name in public}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    return f"{value:f}" if isinstance(value, Decimal) else value
