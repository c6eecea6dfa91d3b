"""Where a fork cuts a finished run, and so which calls it reuses."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import pairwise
from types import MappingProxyType

from attrs import frozen

from perdure.docs_store.entries import END, segments
from perdure.storage.errors import Advice, InvalidValue, NotFound, Refused
from perdure.storage.ids import id_array
from perdure.storage.rows.records import AFTER_ALL_STEPS, ConversationRow, TaskRow
from perdure.storage.rows.sql import IDS, Sql
from perdure.tasks.forks.reopening import how_it_ended
from perdure.tasks.forks.trees import GUEST, Node
from perdure.tasks.rules.identities import UNWINDING, escape
from perdure.tasks.rules.labels import eval_source

_MOST_LISTED = 30

_WRITERS = f"""
SELECT by_task_id::text FROM $schema.entries
WHERE conversation_id = ANY({IDS}) AND seq BETWEEN :first AND :last
UNION
SELECT r.by_task_id::text FROM $schema.documents d, LATERAL (
    SELECT by_task_id FROM $schema.revisions
    WHERE document_id = d.id AND since BETWEEN :first AND :last OFFSET 0
) r WHERE d.scope_id = ANY({IDS})
"""
_FIRST_WRITE = """
SELECT min(seq) FROM $schema.entries WHERE conversation_id = :conversation_id AND by_task_id = :id
"""


@frozen
class Level:
    """A task that restarts the phase which made `next_call`, or else restarts from its top."""

    node: Node
    next_call: Node | None

    @property
    def step(self) -> int:
        return self.next_call.task.made_in if self.next_call else 0


@frozen
class Cut:
    """What a fork keeps of a run. `levels` lead down to the cut, or hold only the root."""

    levels: list[Level]
    reused: set[Node]  # at any depth
    edited: dict[Node, str]  # with the results that they get instead
    holders: set[Node]  # they run from their tops, and have calls that are kept
    writers: set[Node]  # to the conversation
    position: int  # the last of the conversation's that the fork inherits

    @property
    def root(self) -> Node:
        return self.levels[0].node

    def rerun(self) -> list[tuple[str, Node]]:
        stands = self.reused | {node for top in self.edited for node in _subtree(top)}
        repeatable = set(_subtree(self.root)) - stands
        return [item for item in self.root.walk(calls_only=False) if item[1] in repeatable]


def _subtree(top: Node) -> Iterator[Node]:
    """It and all below it in the order made, less undos and the calls that a retry replaced."""
    stack = [top]
    while stack:
        yield (node := stack.pop())
        stack += [each for each in reversed(node.made) if each.task.made_in != AFTER_ALL_STEPS]


def listing(paths: list[str]) -> str:
    more = len(paths) - _MOST_LISTED
    return ", ".join(paths[:_MOST_LISTED]) + (f", and {more} more" if more > 0 else "")


def _pick(node: Node, part: str) -> tuple[Node, bool] | None:
    """The call that one part of a path names, and whether it named it by identity."""
    calls = [call for call in node.calls if call.task.made_in != AFTER_ALL_STEPS]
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
    for spelled in (before, before.strip()):  # a key may end in a space
        if picks := _follow(root, [spelled]) or _follow(root, spelled.split("/")):
            return picks
    before = before.strip()
    if GUEST in before:
        raise Refused(
            f"{before[:200]} has a conversation of its own, which a fork of its owner cannot cut.",
            advice="Fork the guest by its `task_id`. Its owner can then be forked with `results=`.",
        )
    for path, call in root.walk():
        if before in (call.task.name, escape(call.task.name)):
            return _follow(root, [*path.split("/")[:-1], before]) or []
    paths = [path for path, _ in root.walk()]
    if not paths:
        raise NotFound(f"{root.task.label} made no calls, so it has no cut. Leave `before` out.")
    nearest = get_close_matches(before[:200], paths[:2000], n=1)
    raise NotFound(
        f"{root.task.label} made no call {before[:200]!r}. "
        + (f"Did you mean {nearest[0]}? " if nearest else "")
        + f"Its calls are: {listing(paths)}."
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


def _writers(sql: Sql, root: Node, first: int, last: int) -> set[str]:
    conversation = sql.require(ConversationRow, root.task.conversation_id)
    ids = id_array(segment.conversation_id for segment in segments(conversation))
    return {id for (id,) in sql.rows(_WRITERS, ids=ids, first=first, last=last)}


def _position_at_cut(sql: Sql, levels: list[Level], reused: set[Node], rerun: list[Node]) -> int:
    """The last position that a fork inherits, which is before any write that it will repeat."""
    on_path, seq = {level.node for level in levels}, min(node.task.position for node in rerun)
    for level, below in pairwise(levels):
        # This owner restarts its phase, and so repeats the commit that made the call.
        made_at = below.node.task.position
        writers = _writers(sql, levels[0].node, made_at + 1, seq)
        if level.node.task.id in writers:
            if any(node.task.id in writers for node in (*reused, *on_path - {level.node})):
                raise Refused(
                    f"{level.node.task.name} wrote to the conversation as it made"
                    f" {below.node.identity}, and so did calls before the cut. A fork would"
                    f" repeat the one or lose the others. Cut before {below.node.identity}."
                )
            return made_at
    return seq


def _position_at_top(sql: Sql, root: Node) -> int:
    if root.task.position:
        return root.task.position
    # It began at 0, or under a release that kept the position of calls only.
    own = sql.value(_FIRST_WRITE, id=root.task.id, conversation_id=root.task.conversation_id)
    bounds = [node.task.position for node in root.made[:1]] + ([own - 1] if own else [])
    return min(bounds, default=0)


def _culprits(sql: Sql, root: Node) -> Iterator[Node]:
    """The calls, at any depth, whose errors ended a run."""
    stack = [root] if root.task.outcome_status != "completed" else []
    while stack:
        if (node := stack.pop()).made:
            yield from (culprits := how_it_ended(sql, node).culprits)
            stack += culprits


def _levels_to(root: Node, before: str) -> tuple[list[Level], list[Node]]:
    """The path down to a cut, and the calls that come before it at each level."""
    if not isinstance(before, str):
        raise InvalidValue(f"`before` is a {type(before).__name__}. Give a call's `identity`.")
    levels, earlier, node = [], [], root
    for call, by_identity in _resolve(root, before):
        if call.identity.startswith(UNWINDING):
            raise Refused(
                f"{call.identity} was called by an abort handler, which a fork does not run. Cut"
                " before one of the task's own calls."
            )
        levels.append(Level(node, call))
        earlier += _reused_at(node, call, by_identity)
        node = call
    return levels, earlier


def edited_call(root: Node, path: str) -> Node:
    picks = _resolve(root, path)
    if not all(by_identity for _, by_identity in picks):
        whole = "/".join(node.identity for node, _ in picks)
        raise NotFound(f"{path[:200]!r} is no call's identity.", advice=f"Did you mean {whole}?")
    return picks[-1][0]


def refuse_eval_fork(task: TaskRow, verb: str) -> None:
    if source_id := eval_source(task.labels):
        raise Refused(
            f"{task.label} was made by an eval, and no worker would run it again.",
            advice=f"{verb} its source, task {source_id}, instead.",
        )


def find_cut(
    sql: Sql, root: Node, before: str | None, edited: Mapping[Node, str] = MappingProxyType({})
) -> Cut:
    """Work out what a fork at `before` reuses. Its preview uses this too, so both refuse alike."""
    if root.task.status != "terminal":
        raise Refused(
            f"{root.task.label} is {root.task.status}, and only a task that has ended can be"
            " forked. Wait for it, or abort it."
        )
    refuse_eval_fork(root.task, "Fork")
    _, *nodes = _subtree(root)
    levels, earlier = (
        ([Level(root, None)], root.made) if before is None else _levels_to(root, before)
    )
    on_path = {level.node for level in levels}
    if clash := on_path.intersection(edited):
        raise InvalidValue(f"The cut is inside {clash.pop().identity}, whose result is edited.")
    for level in levels:
        passed = (call for call in level.node.made if call.task.made_in < level.step)
        if late := next((n for call in passed for n in _subtree(call) if n in edited), None):
            raise InvalidValue(
                f"The fork would not see the edited result of {late.identity}, which an earlier"
                " phase than the cut's has taken. Leave `before` out."
            )
    ids = _writers(sql, root, 0, END)
    writers = {node for node in nodes if node.task.wrote or node.task.id in ids}
    candidates = {node for top in earlier for node in _subtree(top)}.intersection(nodes)
    must_run = {node for top in nodes if top.is_undone for node in _subtree(top)}
    must_run |= {node for node in nodes if node.identity.startswith(UNWINDING)}
    must_run.update(() if before is not None else _culprits(sql, root))
    # What follows a write that is not inherited may have rested on it.
    lost = (at for at, n in enumerate(nodes) if n in writers and (before is None or n in must_run))
    must_run.update(nodes[next(lost, len(nodes)) :])
    hidden = {node for top in edited for node in _subtree(top)}
    reused: set[Node] = set()
    holders: set[Node] = set()
    for node in reversed(nodes):  # each after all that it made
        below = [each for each in node.made if each.task.made_in != AFTER_ALL_STEPS]
        is_whole = all(each in reused or each.task.status != "terminal" for each in below)
        if node in hidden or node in on_path:
            continue
        if (
            is_whole
            and node in candidates
            and node not in must_run
            and node.task.status == "terminal"
        ):
            reused.add(node)
        elif any(each in reused or each in holders or each in edited for each in below):
            holders.add(node)
    if (last := levels[-1].next_call) is None:
        position = _position_at_top(sql, root)
    else:
        unkept = (n for n in nodes if n not in reused and n not in on_path and n.task.owner_id)
        rerun = [last, *(n for n in unkept if n in writers or n not in candidates)]
        position = _position_at_cut(sql, levels, reused, rerun)
    return Cut(levels, reused, dict(edited), holders, writers, position)


def refuse_repeated_effects(cut: Cut) -> None:
    repeats = [path for path, node in cut.rerun() if node.has_effects]
    if cut.root.task.effects:
        repeats.insert(0, f"{cut.root.task.name} itself")
    if repeats:
        raise Refused(
            "A fork has new ids, so idempotency keys would not keep it from repeating the outside"
            f" effects of: {listing(repeats)}.",
            advice=Advice.named("repeat_effects", "Cut after those, or pass repeat_effects=True."),
        )
