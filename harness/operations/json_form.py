"""Records as the JSON that the command line, the HTTP API and users' services give."""

import sys
from datetime import datetime
from decimal import Decimal

import attrs

from perdure.storage.codec import to_plain_json
from perdure.storage.json_text import Json


def as_json(value: object) -> Json:
    """An info, an outcome or any other record, for a reply. A cost is a string, to stay exact."""
    if attrs.has(kind := type(value)):
        public = (each.name for each in attrs.fields(kind) if not each.name.startswith("_"))
        return {name: as_json(getattr(value, name)) for name in public}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    if value is None or isinstance(value, str | int | float):
        return value
    return f"{value:f}" if isinstance(value, Decimal) else to_plain_json(value, "it", sys.maxsize)
