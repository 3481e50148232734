import json
import shutil
import subprocess
import sys
import wave

import msgpack
import msgspec
import numpy as np
import pytest
import zmq

from accentor_clients import Client
from tests.apps.material import AUDIO, EXAMPLES, WRONG_TEXT, run, samples
from tests.server.harness import ANY_PORT, PATIENCE, until

NODE_CLIENT = EXAMPLES / "node" / "client.mjs"
needs_node = pytest.mark.skipif(
    not (shutil.which("node") and NODE_CLIENT.with_name("node_modules").exists()),
    reason="needs Node.js and `npm install --prefix examples/node`",
)


@pytest.mark.parametrize(
    ("opening", "rule"),
    [
        ("I sink the weather will be berry nice today.", "fricative_plosive"),
        ("I sink the weather will be very nice today's.", "final_deletion"),
    ],
)
def test_the_tutor_drills_the_error_that_it_heard(served, tmp_path, opening, rule):
    lesson = json.loads((EXAMPLES / "lesson.json").read_bytes()) | {"opening": opening}
    (tmp_path / "lesson.json").write_text(json.dumps(lesson))
    options = ["--lesson", tmp_path / "lesson.json", "--recordings", AUDIO]
    done = run(sys.executable, EXAMPLES / "tutor.py", *options, "--connect", served["bind"])
    assert done.stdout.endswith(f"{rule}, say: {lesson['drills'][rule][0]}\n"), done


def test_the_dashboard_has_a_row_for_the_learner(served, result):
    command = [sys.executable, EXAMPLES / "dashboard.py", "--feed", served["publish"]]
    with (
        subprocess.Popen([*command, "--readings", "2"], stdout=subprocess.PIPE) as dashboard,
        Client(served["bind"], timeout=PATIENCE) as client,
    ):

        def read_once_more():  # a subscriber misses what was sent before it joined
            client.score(samples(), WRONG_TEXT, learner="[b]ann/7")
            return dashboard.poll() is not None

        try:
            until(read_once_more)
        finally:
            dashboard.kill()
        row = dashboard.stdout.read().decode().splitlines()[1].split()
    assert row[:3] == ["[b]ann/7", "2", f"{result.scores.total:.0f}"]
    assert "ɹ" in row


@needs_node
def test_the_node_client_gets_the_files_result_past_the_window(served, engine, tmp_path):
    path = tmp_path / "long.wav"
    speech = np.pad(samples(), ((0, 10 * 16_000), (0, 0))).repeat(3, 0).repeat(2, 1)
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, 48_000, 0, "NONE", ""))
        file.writeframes((speech * 32768).astype("<i2").tobytes())
    done = run("node", NODE_CLIENT, path, WRONG_TEXT, served["bind"])
    assert done.returncode == 0, done.stderr
    *words, scores = done.stdout.splitlines()
    assert json.loads(scores) == msgspec.to_builtins(engine.score(path, WRONG_TEXT).scores)
    assert any(line.startswith("rice") and line.endswith("mispronounced") for line in words)


@needs_node
def test_the_node_client_reports_the_engines_refusal(served):
    done = run("node", NODE_CLIENT, AUDIO, "?!", served["bind"])
    assert done.returncode == 1 and "has no words" in done.stderr


@needs_node
def test_the_node_client_replays_on_a_new_socket_and_shows_each_word_once():
    word = {"type": "word", "final": True, "word": {"text": "I", "score": 90, "status": "ok"}}
    endings = [
        {"type": "error", "code": "shutting_down", "retryable": True, "message": ""},
        {"type": "utterance", "result": {"scores": None}},
    ]
    starts = {}
    with zmq.Context() as context, context.socket(zmq.ROUTER) as router:
        router.linger, router.rcvtimeo = 0, PATIENCE * 1000
        router.bind(ANY_PORT)
        command = ["node", NODE_CLIENT, AUDIO, "I", router.last_endpoint.decode()]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as client:
            while endings:
                connection, frame = router.recv_multipart()
                if (request := msgpack.unpackb(frame))["type"] == "start":
                    starts[connection] = request
                    for event in (word, endings.pop(0)):
                        router.send_multipart([connection, msgpack.packb(event)])
            assert client.stdout.read() == "I\t90\tok\nNo speech was heard\n"
    first, second = starts.values()
    assert first["utterance_id"] == second["utterance_id"]
