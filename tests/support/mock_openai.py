"""OpenAI's Chat Completions API, streamed, with the `reasoning_content` of compatible servers."""

import json
import re

from tests.support.mock_provider import (
    API_KEY,
    MockProvider,
    Rejection,
    check_media,
    pieces,
    require,
    schemas_in,
)

FINISH_REASONS = {"length": "length", "refusal": "content_filter"}


class MockOpenAI(MockProvider):
    model = "openai-chat:gpt-4o-mini"
    overflow = Rejection(
        "This model's maximum context length is 128000 tokens. However, your messages resulted in"
        " 130000 tokens.",
        code="context_length_exceeded",
    )

    @property
    def environment(self):
        return {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": API_KEY}

    def check(self, path, headers, request):
        require(path == "/v1/chat/completions", f"Invalid URL (POST {path})", 404)
        require(headers["Authorization"] == f"Bearer {API_KEY}", "Incorrect API key provided", 401)
        require(request["messages"], "Invalid 'messages': empty array.")
        require(request.get("tools") != [], "Invalid 'tools': empty array.")
        for tool in request.get("tools", ()):
            _check_name(tool["function"]["name"])
        _check_format(request)
        unanswered = set()
        for message in request["messages"]:
            _check_content(message)
            if message["role"] == "tool":
                require(
                    message["tool_call_id"] in unanswered,
                    "Messages with role 'tool' must be a response to a preceding message with"
                    " 'tool_calls'.",
                )
                unanswered.remove(message["tool_call_id"])
            elif unanswered:
                break
            else:
                unanswered = _check_calls(message)
        require(
            not unanswered,
            "An assistant message with 'tool_calls' must be followed by tool messages responding"
            " to each 'tool_call_id'.",
        )

    def events(self, request, reply):
        def chunk(**fields):
            head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1760000000}
            return _event({**head, "model": request["model"], **fields})

        def delta(finish_reason=None, **delta):
            return chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

        content = [delta(role="assistant", content="")]
        content += [delta(reasoning_content=piece) for piece in pieces(reply.reasoning)]
        content += [delta(content=piece) for piece in pieces(reply.text)]
        for index, (id, name, arguments) in enumerate(reply.calls):
            first = {"id": id, "type": "function", "function": {"name": name, "arguments": ""}}
            rest = [{"function": {"arguments": piece}} for piece in pieces(arguments)]
            content += [delta(tool_calls=[{"index": index, **part}]) for part in (first, *rest)]
        reason = FINISH_REASONS.get(reply.stop, reply.stop)
        end = [delta(reason or ("tool_calls" if reply.calls else "stop"))]
        if request.get("stream_options", {}).get("include_usage"):
            prompt_tokens = reply.uncached_tokens + reply.cached_tokens
            usage = {
                "prompt_tokens": prompt_tokens,
                "completion_tokens": reply.output_tokens,
                "total_tokens": prompt_tokens + reply.output_tokens,
                "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
            }
            end.append(chunk(choices=[], usage=usage))
        return content, [*end, "data: [DONE]\n\n"]

    def error_body(self, rejection):
        type = "server_error" if rejection.status >= 500 else "invalid_request_error"
        error = {"message": rejection.message, "type": type, "param": None, "code": rejection.code}
        return {"error": error}

    def error_event(self):
        return _event(self.error_body(Rejection("Overloaded", 500)))


def _event(data):
    return f"data: {json.dumps(data)}\n\n"


def _check_name(name):
    require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), "Invalid 'name': does not match pattern.")


def _check_content(message):
    content = message.get("content")
    for part in content if isinstance(content, list) else ():
        if part["type"] == "text":
            continue
        require(message["role"] == "user", "Media is only allowed for messages with role 'user'.")
        require(part["type"] in ("image_url", "file"), f"Invalid value: {part['type']!r}.")
        is_image = part["type"] == "image_url"
        url = part["image_url"]["url"] if is_image else part["file"]["file_data"]
        require(is_image or part["file"].get("filename"), "Missing required parameter: 'filename'.")
        if inline := re.fullmatch(r"data:([^;]+);base64,(.*)", url):
            check_media("image" if is_image else "application", *inline.groups(), 20 * 1024 * 1024)
        else:
            require(is_image and re.match("https?://", url), "Invalid image URL.")


def _check_format(request):
    format = request.get("response_format", {"type": "text"})
    if format["type"] == "json_object":
        require(
            "json" in str(request["messages"]).lower(), "'messages' must contain the word 'json'."
        )
    if format["type"] == "json_schema":
        _check_name(format["json_schema"]["name"])
        schema = format["json_schema"]["schema"]
        require(schema.get("type") == "object", "Invalid schema: must be of type 'object'.")
        for each in schemas_in(schema) if format["json_schema"].get("strict") else ():
            if each.get("type") == "object":
                require(
                    each.get("additionalProperties") is False,
                    "'additionalProperties' must be false.",
                )
                all_required = set(each.get("required", ())) == set(each.get("properties", ()))
                require(all_required, "'required' must include every key in properties.")


def _check_calls(message):
    calls = message.get("tool_calls", ())
    require(calls != [], "Invalid 'tool_calls': empty array.")
    require(calls or message.get("content") is not None, "Invalid 'content': expected a string.")
    for call in calls:
        require(0 < len(call["id"]) <= 40, "Invalid 'id': expected a string of length 1 to 40.")
        _check_name(call["function"]["name"])
        try:  # as servers do that put the arguments into a chat template
            arguments = json.loads(call["function"]["arguments"])
        except ValueError:
            arguments = None
        require(isinstance(arguments, dict), "Invalid 'arguments': expected a JSON object.")
    ids = {call["id"] for call in calls}
    require(len(ids) == len(calls), "Duplicate value for 'tool_call_id'.")
    return ids
