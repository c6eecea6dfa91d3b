"""A task and all that it made, loaded at once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime

from attrs import Factory, define

from perdure.storage.ids import not_found
from perdure.storage.rows.records import AFTER_ALL_STEPS, TaskRow, UsageRow, select_list
from perdure.storage.rows.sql import Sql
from perdure.tasks.rules.identities import UNWINDING, escape
from perdure.tasks.rules.usage import read_usage

# `host_id` is set below a conversation that some task of the tree owns. Such tasks are no calls,
# and count toward that task's usage and effects.
_TREE = f"""
WITH RECURSIVE tree (id, host_id) AS (
    SELECT CAST(:id AS uuid), CAST(NULL AS uuid)
    UNION ALL
    SELECT below.* FROM tree, LATERAL (
        SELECT id, tree.host_id FROM $schema.tasks WHERE maker_id = tree.id
            AND (owner_id IS NOT NULL OR (tree.host_id IS NULL AND identity IS NOT NULL))
        UNION ALL
        SELECT t.id, coalesce(tree.host_id, tree.id) FROM $schema.conversations c, LATERAL (
            SELECT id FROM $schema.tasks
            WHERE conversation_id = c.id AND owner_id IS NULL AND NOT background OFFSET 0
        ) t WHERE c.owner_id = tree.id
    ) below
)
SELECT task.* FROM tree, LATERAL (
    SELECT tree.host_id::text, created_at, ended_at,
        CASE WHEN tree.host_id IS NULL THEN input END,
        CASE WHEN tree.host_id IS NULL THEN outcome END,
        origin, {select_list(TaskRow)}
    FROM $schema.tasks r WHERE id = tree.id OFFSET 0
) task
"""
_GUESTS = """
SELECT t.id::text FROM $schema.conversations c, LATERAL (
    SELECT id, created_at FROM $schema.tasks
    WHERE conversation_id = c.id AND owner_id IS NULL AND NOT background OFFSET 0
) t WHERE c.owner_id = :id ORDER BY t.created_at, t.id
"""
GUEST = ":guest:"  # in the identity of a task of an owned conversation, between its name and number
_ID_AS_VALUE = re.compile(r'(?<![\\\w])"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"')


def with_new_ids(text: str, new_ids: Mapping[str, str]) -> str:
    """JSON text, with those of its strings replaced that are one of these ids and nothing more."""
    return _ID_AS_VALUE.sub(lambda found: f'"{new_ids.get(found[1], found[1])}"', text)


@define(eq=False)
class Node:
    task: TaskRow
    created_at: datetime
    ended_at: datetime | None
    input: str
    outcome: str | None
    origin: str | None
    made: list["Node"] = Factory(list)  # in order: its children, and tasks that it left to others
    usage: list[UsageRow] = Factory(list)
    hosts_effects: bool = False
    hosts: bool = False  # it owns a conversation that has tasks

    @property
    def identity(self) -> str:
        return str(self.task.identity)

    @property
    def calls(self) -> list["Node"]:
        return [node for node in self.made if node.task.owner_id is not None]

    @property
    def own_calls(self) -> list["Node"]:
        """Less its undos, the calls that a retry has replaced, and those of its abort handler."""
        return [
            call
            for call in self.calls
            if call.task.made_in != AFTER_ALL_STEPS and not call.identity.startswith(UNWINDING)
        ]

    @property
    def is_undone(self) -> bool:
        """Whether its own work has been taken back, by its undo or its abort handler."""
        task = self.task
        by_handler = task.unwinding and task.outcome_status != "completed"
        return by_handler or task.undo not in (None, "armed", "unsure")

    @property
    def has_effects(self) -> bool:
        return self.task.effects or self.task.has_handler or self.hosts_effects

    def walk(self, *, calls_only: bool = True) -> Iterator[tuple[str, "Node"]]:
        """All below it, with their paths, each before what it made."""
        stack = [("", self)]
        while stack:
            path, node = stack.pop()
            if node is not self:
                yield path, node
            below = node.calls if calls_only else node.made
            stack += [(f"{path}/{n.identity}" if path else n.identity, n) for n in reversed(below)]


def load_tree(sql: Sql, id: str) -> Node:
    nodes: dict[str, Node] = {}
    guests: dict[str, tuple[str, TaskRow]] = {}
    for host_id, created_at, ended_at, input, outcome, origin, *columns in sql.rows(_TREE, id=id):
        task = TaskRow(*columns)
        if host_id is None:
            nodes[task.id] = Node(task, created_at, ended_at, input, outcome, origin)
        else:
            guests[task.id] = host_id, task
    if id not in nodes:
        raise not_found("task", id)
    made = defaultdict(list)
    for node in nodes.values():
        if node.task.reuse != "dormant" and node.task.id not in guests:
            made[node.task.maker_id].append(node)
    for node in nodes.values():
        node.made = sorted(made[node.task.id], key=lambda n: (n.task.made_in, n.task.ordinal))
    for host_id, guest in guests.values():
        nodes[host_id].hosts = True
        nodes[host_id].hosts_effects |= guest.effects or guest.has_handler
    for usage in read_usage(sql, nodes.keys() | guests.keys()):
        payer_id = guests[usage.task_id][0] if usage.task_id in guests else usage.task_id
        nodes[payer_id].usage.append(usage)
    return nodes[id]


def with_guests(sql: Sql, root: Node) -> Node:
    """For a report: list the tasks of each owned conversation among the calls of its owner."""
    for host in [node for node in (root, *(node for _, node in root.walk())) if node.hosts]:
        counts = Counter[str]()
        for (id,) in sql.rows(_GUESTS, id=host.task.id):
            guest = with_guests(sql, load_tree(sql, id))
            name, guest.task.owner_id = escape(guest.task.name), host.task.id
            guest.task.identity = f"{name}{GUEST}{counts[name]}"
            counts[name] += 1
            host.made.append(guest)
            moved = {usage.id for _, node in [("", guest), *guest.walk()] for usage in node.usage}
            host.usage = [usage for usage in host.usage if usage.id not in moved]
    return root
