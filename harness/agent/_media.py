"""Images and documents: finding them in inputs and results, storing them and sizing them."""

import base64
import binascii
import math
import mimetypes
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from attrs import field, frozen

from perdure import Json

LARGEST = 20 * 1024 * 1024
_OWN_FIELDS = {"media_type", "data", "url"}  # as a Media that was submitted is stored

# A provider scales an image down to about this, and takes each page as an image with its text.
_IMAGE_TOKENS = 1600
_PAGE_TOKENS = 2500
_BYTES_PER_PAGE = 100_000  # where a document's pages cannot be counted
_PAGE = re.compile(rb"/Type\s*/Page\b")
# By the `kind` of pydantic-ai's classes, for an address that does not show its type.
_TYPE_OF_URL = {
    "image-url": "image/jpeg",
    "document-url": "application/pdf",
    "audio-url": "audio/mpeg",
    "video-url": "video/mp4",
}


@frozen(kw_only=True, slots=False)
class Media:
    """An image or a document in a message. It has either `data` or a `url`."""

    media_type: str
    data: bytes | None = field(default=None, repr=False)
    url: str | None = None

    @cached_property
    def tokens(self) -> int:
        """An estimate of what it takes of the context."""
        if self.data is None or self.media_type.startswith("image/"):
            return _IMAGE_TOKENS
        if self.media_type.startswith("text/"):
            return len(self.data) // 3
        pages = len(_PAGE.findall(self.data)) or math.ceil(len(self.data) / _BYTES_PER_PAGE)
        return pages * _PAGE_TOKENS


def media_to_json(media: Media) -> dict[str, Json]:
    """In the form of pydantic-ai's classes, which is also how inputs hold it."""
    if media.data is not None:
        data = base64.b64encode(media.data).decode()
        return {"kind": "binary", "media_type": media.media_type, "data": data}
    kind = f"{media.media_type.partition('/')[0]}-url"
    kind = kind if kind in _TYPE_OF_URL else "document-url"
    return {"kind": kind, "media_type": media.media_type, "url": media.url}


def media_in_json(value: Json) -> Media | None:
    match value:
        case {"media_type": str(type), "data": str(text)} if (
            value.get("kind") == "binary" or value.keys() == _OWN_FIELDS
        ):
            try:  # pydantic writes base64 for URLs, and others the plain kind
                data = base64.b64decode(text, altchars=b"-_")
            except (binascii.Error, ValueError):
                return None
            return Media(media_type=type, data=data)
        case {"media_type": str(type), "url": str(url)} if value.keys() == _OWN_FIELDS:
            return Media(media_type=type, url=url)
        case {"kind": str(kind), "url": str(url)} if kind in _TYPE_OF_URL:
            return _at_url(kind, url, value.get("media_type") or value.get("_media_type"))
    return None


def media_in_object(value: object) -> Media | None:
    """Only by its class, since JSON that a tool passes on could name any address."""
    if isinstance(value, Media):
        return value
    if not any(cls.__module__.startswith("pydantic_ai.") for cls in type(value).__mro__):
        return None
    content: Any = value
    kind = getattr(content, "kind", None)
    if kind == "binary":
        return Media(media_type=content.media_type, data=content.data)
    if kind not in _TYPE_OF_URL:
        return None
    try:
        return _at_url(kind, content.url, content.media_type)
    except ValueError:  # it could not tell the type
        return _at_url(kind, content.url, None)


def _at_url(kind: str, url: str, type: object) -> Media | None:
    try:
        path = urlsplit(url).path
    except ValueError:
        return None
    type = type or mimetypes.guess_type(path)[0] or _TYPE_OF_URL[kind]
    return Media(media_type=str(type), url=url)


def split_media(value: Any, find: Callable[[Any], Media | None]) -> tuple[list[Any], list[Media]]:
    """The parts of a value that are to be text, and its media. A nested one leaves a mention."""
    found: list[Media] = []

    def take(media: Media) -> str | None:
        if why := _why_unfit(media):
            return left_out([media], why)
        found.append(media)
        return None

    def without(inner: Any) -> Any:
        if media := find(inner):
            return take(media) or f"[attachment {len(found)}]"
        if isinstance(inner, dict):
            return {key: without(item) for key, item in inner.items()}
        return [without(item) for item in inner] if type(inner) in (list, tuple) else inner

    items = [(item, find(item)) for item in (value if type(value) in (list, tuple) else [value])]
    if not any(media for _, media in items):
        return [without(value)], found
    parts = [take(media) if media else without(item) for item, media in items]
    return [part for part in parts if part is not None], found


def with_media_as_json(value: Any) -> Any:
    if media := media_in_object(value):
        return media_to_json(media)
    if type(value) is dict:
        return {key: with_media_as_json(item) for key, item in value.items()}
    return list(map(with_media_as_json, value)) if type(value) is list else value


def _why_unfit(media: Media) -> str | None:
    if media.data is not None and len(media.data) > LARGEST:
        return f"It has {len(media.data):,} bytes, and the limit is {LARGEST:,}."
    # With another scheme, such as s3:, the provider would read with your account's rights.
    if media.url is not None and not media.url.lower().startswith(("http://", "https://")):
        return "Its address is not http or https."
    return None


def left_out(media: Sequence[Media], why: str) -> str:
    """What a model is told in place of these."""
    types = ", ".join(each.media_type[:100] for each in media)
    return f"[An attachment ({types}) was not sent. {why}]"
