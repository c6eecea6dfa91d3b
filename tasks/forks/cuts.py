"""Where a fork cuts a finished run, and so which calls it reuses."""

from difflib import get_close_matches

from attrs import frozen

from perdure.docs_store.entries import segments
from perdure.storage.errors import Advice, InvalidValue, NotFound, Refused
from perdure.storage.ids import id_array
from perdure.storage.rows.records import ConversationRow
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.forks.trees import Node
from perdure.tasks.rules.identities import UNWINDING, escape

_MOST_LISTED = 30

_WRITERS = f"""
SELECT by_task_id::text FROM $schema.entries
WHERE conversation_id = ANY({IDS}) AND seq BETWEEN :first AND :last
UNION
SELECT r.by_task_id::text FROM $schema.documents d, LATERAL (
    SELECT by_task_id FROM $schema.revisions
    WHERE document_id = d.id AND since BETWEEN :first AND :last OFFSET 0
) r WHERE d.scope_id = ANY({IDS}) AND d.fork = 'as_of'
"""


@frozen
class Level:
    """One task on the path down to the cut. It restarts the phase that made `next_call`."""

    node: Node
    next_call: Node
    reused: list[Node]


@frozen
class Cut:
    levels: list[Level]
    reused: set[Node]  # at any depth
    position: int  # the last of the conversation's that the fork inherits

    @property
    def root(self) -> Node:
        return self.levels[0].node

    def rerun(self) -> list[tuple[str, Node]]:
        return [item for item in self.root.walk(calls_only=False) if item[1] not in self.reused]


def _listing(paths: list[str]) -> str:
    more = len(paths) - _MOST_LISTED
    return ", ".join(paths[:_MOST_LISTED]) + (f", and {more} more" if more > 0 else "")


def _pick(node: Node, part: str) -> tuple[Node, bool] | None:
    """The call that one part of a path names, and whether it named it by identity."""
    calls = node.calls
    if exact := next((call for call in calls if call.identity == part), None):
        return exact, True
    named = (call for call in calls if part in (call.task.name, escape(call.task.name)))
    first = next(named, None)
    return None if first is None else (first, False)


def _follow(root: Node, parts: list[str]) -> list[tuple[Node, bool]] | None:
    node, picks = root, []
    for part in parts:
        pick = _pick(node, part)
        if pick is None:
            return None
        picks.append(pick)
        node = pick[0]
    return picks


def _resolve(root: Node, before: str) -> list[tuple[Node, bool]]:
    if picks := _follow(root, [before]) or _follow(root, before.split("/")):
        return picks
    for path, call in root.walk():
        if before in (call.task.name, escape(call.task.name)):
            return _follow(root, [*path.split("/")[:-1], before]) or []
    paths = [path for path, _ in root.walk()]
    if not paths:
        raise NotFound(f"{root.task.label} made no calls, so it has no cut. Start it anew instead.")
    nearest = get_close_matches(before[:200], paths[:2000], n=1)
    raise NotFound(
        f"{root.task.label} made no call {before[:200]!r}. "
        + (f"Did you mean {nearest[0]}? " if nearest else "")
        + f"Its calls are: {_listing(paths)}."
    )


def _reused_at(node: Node, cut: Node, by_identity: bool) -> list[Node]:
    index, batch = node.made.index(cut), cut.task.batch
    siblings = node.made[index + 1 :] if by_identity and batch is not None else []
    reused = node.made[:index] + [sibling for sibling in siblings if sibling.task.batch == batch]
    return [
        made
        for made in reused
        # A task that the run left to its conversation may be live still, with nothing to copy.
        if made.task.status == "terminal"
        # An item that was aborted because another failed never had its say.
        and not (batch and made.task.batch == batch and made.task.outcome_status == "aborted")
    ]


def _position(sql: Sql, levels: list[Level], reused: set[Node]) -> int:
    """The last position that a fork inherits, which is before any write that it will repeat."""
    root, on_path = levels[0].node, {level.node for level in levels}
    rerun = (node for _, node in root.walk() if node not in reused and node not in on_path)
    seq = min(node.task.position for node in rerun)
    conversation = sql.require(ConversationRow, root.task.conversation_id)
    ids = id_array(segment.conversation_id for segment in segments(conversation))
    for level in levels[:-1]:
        # This owner restarts its phase, and so repeats the commit that made the call.
        made_at = level.next_call.task.position
        writers = {id for (id,) in sql.rows(_WRITERS, ids=ids, first=made_at + 1, last=seq)}
        if level.node.task.id in writers:
            if any(node.task.id in writers for node in (*reused, *on_path - {level.node})):
                raise Refused(
                    f"{level.node.task.name} wrote to the conversation as it made"
                    f" {level.next_call.identity}, and so did calls before the cut. A fork would"
                    f" repeat the one or lose the others. Cut before {level.next_call.identity}."
                )
            return made_at
    return seq


def find_cut(sql: Sql, root: Node, before: str) -> Cut:
    """Work out what a fork at `before` reuses. Its preview uses this too, so both refuse alike."""
    if not isinstance(before, str):
        raise InvalidValue(f"`before` is a {type(before).__name__}. Give a call's `identity`.")
    if root.task.status != "terminal":
        raise Refused(
            f"{root.task.label} is {root.task.status}, and only a task that has ended can be"
            " forked. Wait for it, or abort it."
        )
    levels, node = [], root
    for call, by_identity in _resolve(root, before.strip()):
        if call.identity.startswith(UNWINDING):
            raise Refused(
                f"{call.identity} was called by an abort handler, which a fork does not run. Cut"
                " before one of the task's own calls."
            )
        levels.append(Level(node, call, _reused_at(node, call, by_identity)))
        node = call
    reused: set[Node] = set()
    stack = [made for level in levels for made in level.reused]
    while stack:
        reused.add(node := stack.pop())
        stack += [made for made in node.made if made.task.status == "terminal"]
    return Cut(levels, reused, _position(sql, levels, reused))


def refuse_repeated_effects(cut: Cut) -> None:
    repeats = [path for path, node in cut.rerun() if node.has_effects]
    if cut.root.task.effects:
        repeats.insert(0, f"{cut.root.task.name} itself")
    if repeats:
        raise Refused(
            "A fork has new ids, so idempotency keys would not keep it from repeating the outside"
            f" effects of: {_listing(repeats)}.",
            advice=Advice.named("repeat_effects", "Cut after those, or pass repeat_effects=True."),
        )
