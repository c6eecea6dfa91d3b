"""The outline of the HTTP API, from its OpenAPI document. The console's pages are not promised."""

import json

from starlette.testclient import TestClient

from perdure.web import create_app
from tests.promises.surface.outline import item

_TOKEN = "a-token-for-reading-the-routes-only"


def lines():
    client = TestClient(create_app(lambda: None, token=_TOKEN))
    reply = client.get("/api/openapi.json", headers={"Authorization": f"Bearer {_TOKEN}"})
    document = reply.raise_for_status().json()
    records = dict(document["components"]["schemas"])
    routes, bodies = [], set()
    for path, operations in sorted(document["paths"].items()):
        for method, operation in sorted(operations.items()):
            inputs = [
                _input(f"{each['in']} {each['name']}", each["schema"], each["required"])
                for each in operation.get("parameters", ())
            ]
            if "requestBody" in operation:
                schema = operation["requestBody"]["content"]["application/json"]["schema"]
                bodies.add(name := _type(schema).removesuffix(" | null"))
                required = records[name].get("required", ())
                for field, schema in records[name]["properties"].items():
                    inputs.append(_input(f"body {field}", schema, field in required))
            ((media_type, content),) = operation["responses"]["200"]["content"].items()
            gives = _type(content["schema"]) if media_type == "application/json" else media_type
            routes += item(f"{method.upper()} {path}", f"route -> {gives}", sorted(inputs))
    replies = []
    for name in sorted(records.keys() - bodies):
        fields = sorted(records[name].get("properties", {}).items())
        replies += item(name, "object", [f"{field}: {_type(schema)}" for field, schema in fields])
    return [*item("HTTP", "routes", routes), *item("HTTP replies", "JSON", replies)]


def _input(name, schema, required):
    default = "" if schema.get("default") is None else f" = {json.dumps(schema['default'])}"
    return f"{name}: {'required ' * required}{_type(schema)}{default}"


def _type(schema):
    match schema:
        case {"$ref": reference}:
            return reference.rpartition("/")[2]
        case {"anyOf": members}:
            return " | ".join(sorted(map(_type, members), key=lambda t: (t == "null", t)))
        case {"enum": values}:
            return " | ".join(sorted(map(json.dumps, values)))
        case {"const": value}:
            return json.dumps(value)
        case {"type": "array"}:
            return f"array of ({_type(schema['items'])})"
        case {"additionalProperties": dict(values)}:
            return f"object of ({_type(values)})"
    return schema.get("format") or schema.get("type", "any")
