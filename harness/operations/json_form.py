"""Records as the JSON that the command line, the HTTP API and users' services give."""

import json
import sys
from datetime import datetime
from decimal import Decimal

import attrs

from perdure.storage.codec import to_plain_json
from perdure.storage.codec.json_text import Json, dump

_SCALARS = frozenset({type(None), bool, int, float, str})


def literal(value: Json, indent: int | None = None) -> str:
    """JSON for a person to read, with no character escaped that need not be."""
    try:
        return json.dumps(value, ensure_ascii=False, indent=indent)
    except ValueError:  # an integer with more digits than Python will print
        return dump(value)


def as_json(value: object) -> Json:
    """An info, an outcome or any other record, for a reply. A cost is a string, to stay exact."""
    # A stored value may have millions of parts, so they come first, and a scalar costs no call.
    if isinstance(value, dict):
        return {k: item if type(item) in _SCALARS else as_json(item) for k, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [item if type(item) in _SCALARS else as_json(item) for item in value]
    if attrs.has(kind := type(value)):
        public = (each.name for each in attrs.fields(kind) if not each.name.startswith("_"))
        return {name: as_json(getattr(value, name)) for name in public}
    if isinstance(value, datetime):
        return value.isoformat()
    if value is None or isinstance(value, str | int | float):
        return value
    return f"{value:f}" if isinstance(value, Decimal) else to_plain_json(value, "it", sys.maxsize)
