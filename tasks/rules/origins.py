"""What a fork remembers of the run that it was taken from."""

from collections.abc import Sequence

from attrs import asdict, frozen

from perdure.storage.codec.json_text import dump, load


@frozen(kw_only=True)
class Origin:
    """Where a fork comes from. Each of its tasks that reruns among reused calls has one."""

    source_id: str
    cut: str | None  # as the user named it
    next_call: str | None  # the identity of the call with which it reaches the cut
    on_stale: str
    # Where the input is replaced: the one that a migration of the checkpoint is to be given.
    source_input: str | None = None
    input_digest: str | None = None  # of the source's input
    repeat_effects: bool = False
    woke_in: Sequence[int] = ()  # the steps in which its source's sleep came to an end

    def dump(self) -> str:
        return dump(asdict(self))

    @classmethod
    def load(cls, text: str) -> "Origin":
        return cls(**load(text))
