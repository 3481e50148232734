import json
import re
from typing import get_args

import jsonschema
import msgpack
import pytest

from accentor_protos import wire
from accentor_protos.errors import ErrorCode
from accentor_protos.events import Reply
from accentor_protos.requests import Start
from accentor_protos.schema import json_schema
from tests.server.harness import ROOT
from tests.server.toy_engine import expected, sound

PROTOCOL = (ROOT / "protos" / "PROTOCOL.md").read_text(encoding="utf-8")


def test_the_schema_is_current():
    written = json.loads((ROOT / "protos" / "schema.json").read_text(encoding="utf-8"))
    assert written == json_schema(), "run: python -m accentor_protos.schema > protos/schema.json"


def test_the_schema_accepts_real_messages_and_not_unknown_fields():
    validator = jsonschema.Draft202012Validator(json_schema())
    start = Start(protocol=1, stream="s", text="hello")
    for message in (start, *expected("hello", sound(1))):
        validator.validate(msgpack.unpackb(wire.encode(message)))
    assert not validator.is_valid(msgpack.unpackb(wire.encode(start)) | {"colour": "red"})


def test_the_protocol_names_every_option_event_and_error():
    events = [reply.__struct_config__.tag for reply in get_args(Reply)]
    names = {*Start.__struct_fields__, *events, *get_args(ErrorCode)}
    assert names - set(re.findall(r"`(\w+)`", PROTOCOL)) == set()


@pytest.mark.parametrize("example", re.findall(r'^→ (\{"type": "start".*)$', PROTOCOL, re.M))
def test_the_protocols_example_is_a_valid_start(example):
    assert isinstance(wire.check_request(json.loads(example)), Start)


def test_a_client_passes_over_what_a_newer_engine_adds():
    assert wire.decode_reply(msgpack.packb({"type": "weather", "at": 0})) is None
    assert wire.decode_reply(msgpack.packb({"type": "ack", "at": 0, "seq": 3, "new": 1})).seq == 3
