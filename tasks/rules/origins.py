"""What a fork remembers of the run that it was taken from."""

from attrs import asdict, frozen

from perdure.storage.codec.json_text import dump, load


@frozen(kw_only=True)
class Origin:
    """Where a fork comes from. Each task on the path down to the cut has one."""

    source_id: str
    cut: str  # as the user named it
    next_call: str  # the identity of its own first call to run anew
    on_stale: str
    # Where the input is replaced: the one that a migration of the checkpoint is to be given.
    source_input: str | None = None
    input_digest: str | None = None  # of the source's input

    def dump(self) -> str:
        return dump(asdict(self))

    @classmethod
    def load(cls, text: str) -> "Origin":
        return cls(**load(text))
