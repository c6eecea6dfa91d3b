"""A digest that follows a document's edits is that of its whole text."""

import zlib

from hypothesis import given
from hypothesis import strategies as st

from perdure.docs_store.delta import diff
from perdure.docs_store.digests import after_edit
from perdure.storage.codec.json_text import clone, dump

small = st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
values = small | st.sampled_from(["x" * 5000, "\ud83d\ude00", ["y" * 5000], {"a": ["z" * 5000]}])
keys = st.sampled_from(["a", "b", "é"])
edits = st.tuples(st.sampled_from(["set", "drop", "append", "append"]), keys, values)


@given(st.lists(edits, max_size=12))
def test_a_digest_follows_any_edits(edits):
    data = {"a": ["w" * 5000], "b": {"a": ["v" * 5000]}}
    digest = after_edit(None, None, data)
    for kind, key, value in edits:
        new = clone(data)
        holder = new[key] if isinstance(new.get(key), dict) else new
        key = key if holder is new else "a"
        if kind == "append" and isinstance(holder.get(key), list):
            holder[key].append(value)
        elif kind == "drop":
            holder.pop(key, None)
        else:
            holder[key] = clone(value)
        digest, data = after_edit(digest, diff(data, new), new), new
        text = dump(data).encode()
        assert (digest.checksum, digest.size) == (zlib.crc32(text), len(text))
