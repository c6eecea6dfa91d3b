"""One request to the console: what was asked, and the ways to answer."""

import re
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeAlias
from urllib.parse import parse_qsl, quote, urlencode

from attrs import Factory, evolve, frozen
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from perdure._client.harness import Harness
from perdure.storage.codec.json_text import Json, check_depth, load
from perdure.storage.errors import InvalidValue, PerdureError, Wording
from perdure.storage.ids import hashed_id, new_id
from perdure.web._guards import MAY_ACT
from perdure.web._problems import problem_for
from perdure.web.console.rendering import templates

_MOST_FIELDS = 20
WORDING: Wording = {
    "discard_cleanup": 'If it may go on in spite of them, tick "Go on in spite of clean-up".',
    "proceed": "Press Proceed on the conversation's page.",
    "rename_fork": "Give the fork another name.",
    "repeat_effects": 'Cut after those, or tick "Repeat outside effects".',
    "retry_effects": 'If they may run again, tick "Repeat outside effects".',
}

# A redirect names one of these, so that no link can put words of its own on a page.
NOTICES = {
    "marked": "The task is being aborted. Its children unwind first.",
    "terminal": "The task had already ended.",
    "delivered": "The signal was delivered.",
    "duplicate": "The task already has that signal, and the first value stands.",
    "closed": "Nothing was delivered: the task has ended, is being aborted, or waits no longer.",
    "aborted": "The submission was aborted.",
    "already_placed": "A run has already taken that submission. Stop the run to end it.",
    "settled": "That submission is no longer queued.",
    "decided": "That call no longer waits for approval, so your decision changed nothing.",
    "answered": "That question no longer waits for an answer, so yours changed nothing.",
    "started_before": "This task had that request id already, so no other was started.",
    "retried": "The run goes on from where it broke.",
    "undone": "The run is being undone.",
    "backfilled": "The times that had not run are queued.",
    "nothing_to_backfill": "No time in that span is left to run.",
    "deleted": "The schedule was deleted. The tasks that it has started go on.",
    "moved_on": "The run has changed since you saw it, so nothing was done.",
}


@frozen
class Visit:
    request: Request
    form: Mapping[str, str] = Factory(dict)
    error: str | None = None
    status: int = 200
    began: float = Factory(time.perf_counter)

    @property
    def harness(self) -> Harness:
        harness: Harness = self.request.app.state.harness()
        return harness

    def path(self, name: str) -> str:
        return str(self.request.path_params[name])

    def exact_query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def query(self, name: str) -> str:
        return self.exact_query(name).strip()

    def number(self, name: str) -> int | None:
        text = self.query(name)
        if text and not re.fullmatch(r"[0-9]{1,9}", text):
            raise InvalidValue(f"`{name}` is {text[:60]!r} in the address. Give a whole number.")
        return int(text) if text else None

    def field(self, name: str) -> str:
        return self.form.get(name, "")

    def json_field(self, name: str) -> Json:
        check_depth(self.field(name).encode(), f"the {name}")
        try:
            return load(self.field(name).lstrip("\ufeff"))
        except InvalidValue as error:
            raise InvalidValue(f'{error} Text goes in double quotes, as in "yes".') from None

    def request_id(self) -> str:
        """The same for a double click, and another for a form that was edited and sent again."""
        if not self.field("nonce"):
            raise InvalidValue("The form is incomplete. Load its page again, and resend it.")
        return f"console-{hashed_id(urlencode(sorted(self.form.items())))}"

    def url(self, *parts: str, **query: object) -> str:
        root = quote(self.request.scope.get("root_path", "").rstrip("/"))
        path = "/".join(quote(part, safe="") for part in parts)
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{root}/{path}?{given}" if given else f"{root}/{path}"

    def redirect(self, *parts: str, **query: object) -> Response:
        return RedirectResponse(self.url(*parts, **query), 303)

    def failed(self, error: Exception) -> "Visit":
        """With the status that the API would give, and advice in the console's words."""
        problem = problem_for(error, WORDING)
        detail = load(bytes(problem.body).decode())["detail"]
        return evolve(self, error=detail, status=problem.status_code)

    def page(self, template: str, **context: Any) -> Response:
        html = templates.get_template(f"{template}.html").render(
            url=self.url,
            nonce=self.field("nonce") or new_id(),
            typed=self.form,
            may_act=self.request.scope[MAY_ACT],
            error=self.error,
            notice=NOTICES.get(self.query("notice")),
            **context,
        )
        milliseconds = 1000 * (time.perf_counter() - self.began)
        return HTMLResponse(html, self.status, {"Server-Timing": f"page;dur={milliseconds:.0f}"})


Handler: TypeAlias = Callable[[Visit], Awaitable[Response]]


async def _read_form(request: Request) -> dict[str, str]:
    try:
        text = (await request.body()).decode()
        fields = parse_qsl(text, True, errors="strict", max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise InvalidValue("That is not one of the console's forms. Use its page.") from None
    return {name: value.replace("\r\n", "\n") for name, value in fields}


def view(path: str, show: Handler) -> Route:
    async def endpoint(request: Request) -> Response:
        visit = Visit(request)
        try:
            return await show(visit)
        except Exception as error:
            return visit.failed(error).page("error")

    return Route(path, endpoint, methods=["GET"])


def action(path: str, act: Handler, page: Handler) -> Route:
    """A form's target. If it is refused, `page` is shown again with the reason and the text."""

    async def endpoint(request: Request) -> Response:
        visit = Visit(request)
        try:
            visit = evolve(visit, form=await _read_form(request))
            return await act(visit)
        except Exception as error:
            visit = visit.failed(error)
        try:
            return await page(visit)
        except PerdureError:
            return visit.page("error")

    return Route(path, endpoint, methods=["POST"])
