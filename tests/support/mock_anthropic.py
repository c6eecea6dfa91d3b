"""Anthropic's Messages API, streamed."""

import hashlib
import json
import re
from itertools import groupby

from tests.support.mock_provider import (
    API_KEY,
    MockProvider,
    Rejection,
    check_media,
    pieces,
    require,
    schemas_in,
)

STOP_REASONS = {"length": "max_tokens", "refusal": "refusal"}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def signature_of(thinking):
    return hashlib.sha256(thinking.encode()).hexdigest()


class MockAnthropic(MockProvider):
    model = "anthropic:claude-haiku-4-5"
    overflow = Rejection("prompt is too long: 210000 tokens > 200000 maximum")
    cache_write_tokens = 0

    @property
    def environment(self):
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": API_KEY}

    def check(self, path, headers, request):
        require(path == "/v1/messages", "Not found", 404)
        key = headers.get("x-api-key") or headers.get("Authorization", "").removeprefix("Bearer ")
        require(key == API_KEY, "invalid x-api-key", 401)
        require(headers["anthropic-version"], "anthropic-version: header is required")
        require(request.get("max_tokens"), "max_tokens: Field required")
        require(request["messages"], "messages: at least one message is required")
        budget = request.get("thinking", {}).get("budget_tokens", 0)
        require(request["max_tokens"] > budget, "`max_tokens` must be greater than the budget")
        if format := request.get("output_config", {}).get("format"):
            _check_format(format)
        for block in _blocks(request.get("system", [])):
            _check_block(block)
        used_ids, unanswered = [], []
        # Neighbours of one role are one turn.
        for role, turn in groupby(request["messages"], lambda message: message["role"]):
            require(role in ("user", "assistant"), f"messages: Unexpected role {role!r}")
            contents = [_blocks(message["content"]) for message in turn]
            require(all(contents), "messages: all messages must have non-empty content")
            blocks = [block for content in contents for block in content]
            for block in blocks:
                _check_block(block)
            leading = {block.get("tool_use_id") for block in blocks[: len(unanswered)]}
            if leading != set(unanswered):
                break
            require(
                all(block["type"] != "tool_result" for block in blocks[len(unanswered) :]),
                "unexpected `tool_use_id` found in `tool_result` blocks",
            )
            unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
            used_ids += unanswered
            require(len(set(used_ids)) == len(used_ids), "`tool_use` ids must be unique")
        require(
            not unanswered,
            "`tool_use` ids were found without `tool_result` blocks immediately after",
        )

    def events(self, request, reply):
        usage = {
            "input_tokens": reply.uncached_tokens,
            "cache_read_input_tokens": reply.cached_tokens,
            "cache_creation_input_tokens": self.cache_write_tokens,
            "output_tokens": 1,
        }
        message = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
        message |= {"model": request["model"], "stop_reason": None, "usage": usage}
        content = [_event("message_start", message=message), _event("ping")]
        for index, (block, deltas) in enumerate(_blocks_and_deltas(reply)):
            content.append(_event("content_block_start", index=index, content_block=block))
            content += [_event("content_block_delta", index=index, delta=delta) for delta in deltas]
            content.append(_event("content_block_stop", index=index))
        reason = STOP_REASONS.get(reply.stop, reply.stop) or (
            "tool_use" if reply.calls else "end_turn"
        )
        delta = {"stop_reason": reason, "stop_sequence": None}
        return content, [
            _event("message_delta", delta=delta, usage={"output_tokens": reply.output_tokens}),
            _event("message_stop"),
        ]

    def error_body(self, rejection):
        type = ERROR_TYPES.get(rejection.status, "api_error")
        return {"type": "error", "error": {"type": type, "message": rejection.message}}

    def error_event(self):
        return _event(**self.error_body(Rejection("Overloaded", 529)))


def _event(type, **fields):
    return f"event: {type}\ndata: {json.dumps({'type': type, **fields})}\n\n"


def _blocks_and_deltas(reply):
    def deltas(type, field, text):
        return [{"type": type, field: piece} for piece in pieces(text)]

    if reply.reasoning:
        signature = {"type": "signature_delta", "signature": signature_of(reply.reasoning)}
        block = {"type": "thinking", "thinking": "", "signature": ""}
        yield block, [*deltas("thinking_delta", "thinking", reply.reasoning), signature]
    if reply.text:
        yield {"type": "text", "text": ""}, deltas("text_delta", "text", reply.text)
    for id, name, arguments in reply.calls:
        block = {"type": "tool_use", "id": id, "name": name, "input": {}}
        yield block, deltas("input_json_delta", "partial_json", arguments)


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _check_format(format):
    require(
        format["type"] == "json_schema", "output_config.format.type: Input should be 'json_schema'"
    )
    for each in schemas_in(format["schema"]):
        closed = each.get("type") != "object" or each.get("additionalProperties") is False
        require(closed, "For 'object' type, 'additionalProperties' must be explicitly set to false")
        require(not each.keys() & {"minimum", "maximum"}, "Numerical constraints are not supported")


def _check_source(block):
    source, is_image = block["source"], block["type"] == "image"
    if source["type"] == "base64":
        kind, megabytes = ("image", 5) if is_image else ("application", 32)
        check_media(kind, source["media_type"], source["data"], megabytes * 1024 * 1024)
    elif source["type"] == "url":
        require(source["url"].startswith("https://"), "Only HTTPS URLs are supported.")
    else:
        require(
            not is_image and source["media_type"] == "text/plain", "source: Input tag is invalid"
        )


def _check_block(block):
    match block["type"]:
        case "text":
            require(block["text"].strip(), "text content blocks must contain non-whitespace text")
        case "image" | "document":
            _check_source(block)
        case "thinking":
            signed = block["signature"] == signature_of(block["thinking"])
            require(signed, "Invalid `signature` in `thinking` block")
        case "tool_use":
            pattern = "[a-zA-Z0-9_-]+"
            require(re.fullmatch(pattern, block["id"]), "tool_use.id: String should match pattern")
            require(block["name"], "tool_use.name: String should have at least 1 character")
            require(isinstance(block["input"], dict), "tool_use.input: should be a dictionary")
        case "tool_result":
            content = block.get("content") or []
            require(content or not block.get("is_error"), "content cannot be empty if `is_error`")
            for inner in _blocks(content):
                _check_block(inner)
