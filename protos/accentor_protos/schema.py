"""The wire as JSON Schema: `python -m accentor_protos.schema > protos/schema.json`."""

import json
from typing import Any

import msgspec

from accentor_protos.events import Reply
from accentor_protos.requests import Request
from accentor_protos.wire import PROTOCOL


def json_schema() -> dict[str, Any]:
    (request, reply), definitions = msgspec.json.schema_components([Request, Reply])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Accentor protocol {PROTOCOL}",
        "description": "Messages travel as MessagePack, where `audio.data` is bin, not base64.",
        "anyOf": [{"$ref": "#/$defs/Request"}, {"$ref": "#/$defs/Reply"}],
        "$defs": {"Request": request, "Reply": reply, **definitions},
    }


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=1))
