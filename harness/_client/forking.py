"""A request to fork a run, checked and encoded, and the commit that carries it out."""

from collections.abc import Mapping

from attrs import frozen

from perdure._client.fork_inputs import Edited, fork_input
from perdure._commit.store import Store
from perdure.docs_store.definition import Doc
from perdure.storage import observer
from perdure.storage.codec import stored_edit, untyped_text
from perdure.storage.codec.json_text import dump, load
from perdure.storage.errors import InvalidValue
from perdure.storage.ids import new_id
from perdure.storage.notes import from_outside, is_from_outside, sealed_whole
from perdure.tasks.definition import Spec, defined
from perdure.tasks.forks.copying import DocumentChanges, NewFork, fork_task
from perdure.tasks.forks.cuts import edited_call, find_cut, refuse_repeated_effects
from perdure.tasks.forks.trees import Node, load_tree
from perdure.tasks.inbox.requests import Accepted, Mismatch, Request, find_or_create
from perdure.tasks.rules.work import TaskWork


@frozen
class ForkTerms:
    results: Mapping[str, object]
    repeat_effects: bool
    on_stale: str = "rerun"
    request_id: str | None = None
    on_mismatch: Mismatch = "raise"
    labels: str | None = None
    documents: DocumentChanges | None = None


@frozen
class Fork:
    source_id: str
    new: NewFork
    results: dict[str, str]  # by identity, as they are stored
    request: Request | None

    def __call__(self, work: TaskWork, family_id: str) -> Accepted:
        work.family(family_id)
        sql, new = work.flushed(), self.new
        if earlier := find_or_create(work, new.conversation_id, self.request):
            return earlier
        root = load_tree(sql, self.source_id)
        edited = {edited_call(root, path): text for path, text in self.results.items()}
        cut = find_cut(sql, root, new.before, edited)
        if not new.repeat_effects:
            refuse_repeated_effects(cut)
        conversation = fork_task(work, cut, new)
        if self.request is not None:
            self.request.record(work, conversation, new.id)
        return Accepted(new.id, conversation.family_id)


def _encode_result(store: Store, call: Node, value: object) -> str:
    """As its type if that is known here. Otherwise the fork's worker checks it, as it reads it."""
    task, settings = call.task, store.settings
    spec, what = defined.get((task.name, task.version)), f"the result of {call.identity}"
    if spec is not None and not (task.is_step or isinstance(value, Edited)):
        return spec.result.dump(value, what, settings)
    data = value.data if isinstance(value, Edited) else value
    source = str(call.outcome) if task.outcome_status == "completed" else "null"
    text = dump(stored_edit(load(source), data, what, settings, mark=not is_from_outside(source)))
    if spec is not None and not task.is_step:
        return spec.result.pin(from_outside(text), what, settings)[1] or from_outside(text)
    keys = settings.secret_keys
    return from_outside(sealed_whole(text, keys) if keys and '"sealed"' in source else text)


def _checked(changes: DocumentChanges) -> DocumentChanges:
    if not isinstance(changes, Mapping) or not all(
        isinstance(doc, Doc) and doc.scope == "conversation" and isinstance(fields, Mapping)
        for doc, fields in changes.items()
    ):
        raise InvalidValue(
            "`documents` maps each Doc of a conversation's to the fields that are to change.",
            advice='Write documents={settings: {"tone": "plain"}}.',
        )
    return changes


async def prepare_fork(
    store: Store,
    source_id: str,
    spec: Spec | None,
    before: str | None,
    input: object,
    terms: ForkTerms,
) -> Fork:
    if not isinstance(terms.results, Mapping):
        raise InvalidValue("`results` takes a mapping from calls' identities to their new results.")
    new_input, content, results = None, [dump(str(before))], {}
    if input is not ...:
        given, new_input = await fork_input(store, source_id, spec, input)
        content.append(given)
    if terms.results:
        root = await store.database.read(lambda sql: load_tree(sql, source_id))
        for path, value in sorted(terms.results.items()):
            results[path] = _encode_result(store, edited_call(root, str(path)), value)
            content += [dump(path), results[path]]
    documents = _checked(terms.documents or {})
    for doc, fields in documents.items():
        content += [dump(doc.kind), untyped_text(dict(fields), "`documents`", store.settings)]
    request = Request.of(
        terms.request_id,
        f"forking task {source_id}",
        *content,
        on_mismatch=terms.on_mismatch,
        keys=store.settings.secret_keys,
    )
    new = NewFork(
        id=new_id(),
        conversation_id=new_id(),
        before=before,
        on_stale=terms.on_stale,
        repeat_effects=terms.repeat_effects,
        input=new_input,
        trace=observer.current.trace_here(f"fork {spec.name}" if spec else "fork"),
        request_id=terms.request_id,
        labels=terms.labels,
        documents=documents,
    )
    return Fork(str(source_id), new, results, request)
