import time
from threading import Event

import msgpack
import pytest

from accentor.server.orders import Batched, Close, Drop, Feed, Open, Processed, Said
from accentor.server.scheduler import Scheduler
from accentor_protos.events import Model
from accentor_protos.requests import Start
from tests.server.harness import PATIENCE, anonymous, until
from tests.server.toy_engine import ToyEngine, expected, sound

MODEL = Model(pack="toys", features="toy")


class Driven(Scheduler):
    """Turned by hand, a step at a time."""

    def __init__(self):
        self.woken = Event()
        super().__init__({MODEL: ToyEngine("toy")}, self.woken.set)

    def open(self, number, text="hello", wait=True, **fields):
        self.obey(Open(number, Start(protocol=1, stream="s", text=text, **fields), MODEL, 1))
        if wait:
            self.run_until(lambda: self.events(number))

    def feed(self, number, samples, seq=0):
        self.obey(Feed(number, seq, samples.tobytes(), time.monotonic()))

    def run_until(self, condition):
        while True:
            self.woken.clear()
            busy = self.step()
            if condition():
                return
            assert busy or self.woken.wait(PATIENCE)

    def reported(self, kind, number):
        return [each for each in self.reports if isinstance(each, kind) and each.number == number]

    def events(self, number):
        return [msgpack.unpackb(said.event) for said in self.reported(Said, number)]

    def ended(self, number):
        return any(said.outcome for said in self.reported(Said, number))


@pytest.fixture
def scheduler(tmp_path):
    scheduler = Driven()
    yield scheduler
    (tmp_path / "go").touch()
    scheduler.close()


def test_ready_streams_share_an_encoder_call_and_a_fault_ends_only_its_own(scheduler, caplog):
    for number, text in enumerate(["hello", "fault secret", "hello"]):
        scheduler.open(number, text)
    for number in range(3):
        scheduler.feed(number, sound(2, seed=number))
        scheduler.obey(Close(number))
    scheduler.run_until(lambda: all(map(scheduler.ended, range(3))))

    assert [each.size for each in scheduler.reports if isinstance(each, Batched)] == [3, 2, 2]
    assert scheduler.events(1)[-1]["code"] == "internal"
    for number in (0, 2):
        alone = expected("hello", sound(2, seed=number))
        assert anonymous(scheduler.events(number)[1:]) == anonymous(alone)
    (record,) = caplog.records
    assert record.fields["exception"] == "KeyError"
    assert "secret" not in str(vars(record))


def test_a_live_block_goes_before_files_and_they_still_finish(scheduler, monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0.0)
    files = range(1, 21)
    for number in (*files, 0):
        scheduler.open(number)
    for number in files:
        scheduler.feed(number, sound(40))
        scheduler.obey(Close(number))
    for _ in range(20):
        scheduler.step()

    scheduler.reports.clear()
    scheduler.feed(0, sound(1))
    scheduler.step()
    assert [each.number for each in scheduler.reports if isinstance(each, Said)] == [0]
    scheduler.run_until(lambda: all(map(scheduler.ended, files)))


def test_a_file_is_served_at_the_pace_of_speech_however_busy_the_core(scheduler, monkeypatch):
    now = 0.0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    scheduler.open(0)
    scheduler.open(1)
    scheduler.feed(1, sound(100))
    for seq in range(50):
        now += 0.16
        scheduler.feed(0, sound(1), seq)
        scheduler.step()
    assert 50 <= len(scheduler.events(1)) <= 60


@pytest.mark.parametrize("trouble", ["slow-look", "slow-text"])
def test_slow_work_holds_up_no_other_streams_verdicts(scheduler, tmp_path, trouble):
    scheduler.open(1, None, wait=False, choices=[f"{trouble} {tmp_path}/go" + " word" * 200])
    scheduler.obey(Close(1))
    until(lambda: not scheduler.step() and (tmp_path / "go.reached").exists())

    scheduler.open(0)
    scheduler.feed(0, sound(3))
    scheduler.run_until(lambda: len(scheduler.events(0)) == 4)
    assert not scheduler.ended(1)
    (tmp_path / "go").touch()
    scheduler.run_until(lambda: scheduler.ended(1))


def test_no_block_waits_for_company(scheduler):
    scheduler.open(0)
    scheduler.open(1)
    scheduler.feed(0, sound(3))
    scheduler.step()
    scheduler.feed(1, sound(1))
    scheduler.step()
    scheduler.step()
    assert [each.size for each in scheduler.reports if isinstance(each, Batched)] == [1, 2, 1]


def test_every_byte_is_acknowledged_and_then_the_core_rests(scheduler):
    scheduler.open(0)
    sizes = [0, 1, 1, 5000, 0, 40_000, 3]
    for seq, size in enumerate(sizes):
        scheduler.feed(0, sound(20)[:size], seq)
    scheduler.run_until(lambda: any(each.seq == 6 for each in scheduler.reported(Processed, 0)))
    assert sum(each.size for each in scheduler.reported(Processed, 0)) == 2 * sum(sizes)
    assert not scheduler.step()


def test_a_dropped_stream_costs_nothing_more(scheduler):
    scheduler.open(0)
    scheduler.feed(0, sound(5))
    scheduler.obey(Drop(0))
    scheduler.feed(0, sound(5), 1)
    assert not scheduler.step()
