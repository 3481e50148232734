"""Shares one core among streams: earliest due first, blocks in batches, slow work aside."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

from msgspec.structs import replace

from accentor.server.lane import Lane
from accentor.server.logs import log_fault
from accentor.server.orders import Batched, Close, Feed, Open, Order, Report, Said
from accentor_protos import wire
from accentor_protos.errors import AccentorError
from accentor_protos.events import TERMINAL, Error, Event, Model, Utterance

if TYPE_CHECKING:
    from accentor.engine import Engine

_MAX_BATCH = 16
_MAX_SPARE_TURNS = 4  # for streams that are ahead: the most that a live block can wait behind
_LONG_TEXT = 500  # characters


class Scheduler:
    """`wake` is called, from another thread, when `step` has new work that no order brought."""

    def __init__(self, engines: Mapping[Model, Engine], wake: Callable[[], object]) -> None:
        self.reports: list[Report] = []
        self._engines, self._wake = engines, wake
        self._lanes: dict[int, Lane] = {}
        self._short_texts = ThreadPoolExecutor(1, "short-texts")
        self._long_texts = ThreadPoolExecutor(1, "long-texts")
        self._slow_steps = ThreadPoolExecutor(1, "slow-steps")

    def obey(self, order: Order) -> None:
        if isinstance(order, Open):
            lane = self._lanes[order.number] = Lane(order, self._engines[order.model])
            start = order.start
            texts = start.choices or [word.text for word in start.words or ()]
            text = start.text or " ".join(texts)
            thread = self._long_texts if len(text) > _LONG_TEXT else self._short_texts
            self._send_away(lane, thread, lane.compile)
        elif order.number not in self._lanes:
            return  # it ended while the order was on its way
        elif isinstance(order, Feed):
            self._lanes[order.number].feed(order)
        elif isinstance(order, Close):
            self._lanes[order.number].finish()
        elif away := self._lanes.pop(order.number).away:
            away.cancel()

    def step(self) -> bool:
        """Give a turn to each stream that deserves one. False if none did: the core may rest."""
        for lane in [lane for lane in self._lanes.values() if lane.away and lane.away.done()]:
            self._attempt(lane, partial(self._bring_back, lane))

        now = time.monotonic()
        awake = [lane for lane in self._lanes.values() if not (lane.idle or lane.away)]
        awake.sort(key=attrgetter("due"))
        turns = [lane for lane in awake[:_MAX_BATCH] if not lane.is_ahead(now)]
        turns = turns or awake[:_MAX_SPARE_TURNS]

        batches: dict[Engine, list[Lane]] = {}
        for lane in turns:
            self._attempt(lane, partial(self._take_turn, lane, now, batches))
        for engine, batch in batches.items():
            self._run_batch(engine, batch)
        return bool(turns)

    def close(self) -> None:
        for thread in (self._short_texts, self._long_texts, self._slow_steps):
            thread.shutdown(cancel_futures=True)

    def _take_turn(self, lane: Lane, now: float, batches: dict[Engine, list[Lane]]) -> None:
        if processed := lane.processed(now):
            self.reports.append(processed)
        if not lane.is_ready():
            return
        if lane.slow:
            self._send_away(lane, self._slow_steps, lane.stream.step)
        else:
            batches.setdefault(lane.engine, []).append(lane)

    def _run_batch(self, engine: Engine, batch: list[Lane]) -> None:
        self.reports.append(Batched(len(batch)))
        with suppress(Exception):  # in their own steps, the fault shows whose it is
            engine.prepare([lane.stream for lane in batch])
        for lane in batch:
            self._attempt(lane, lane.stream.step)

    def _send_away(
        self, lane: Lane, thread: ThreadPoolExecutor, work: Callable[[], list[Event]]
    ) -> None:
        lane.away = thread.submit(work)
        lane.away.add_done_callback(lambda _: self._wake())

    def _bring_back(self, lane: Lane) -> list[Event] | None:
        future, lane.away = lane.away, None
        return future.result() if future else None

    def _attempt(self, lane: Lane, work: Callable[[], list[Event] | None]) -> None:
        """Whatever goes wrong ends this stream and no other."""
        try:
            self._tell(lane, work() or [])
            return
        except AccentorError as error:
            code, message, retryable = error.code, error.message, error.retryable
        except Exception as error:
            log_fault(error)
            code, message, retryable = "internal", "the engine failed on this stream", False
        self._tell(lane, [Error(at=lane.at, code=code, message=message, retryable=retryable)])

    def _tell(self, lane: Lane, events: list[Event]) -> None:
        for event in events:
            event = replace(event, stream=lane.start.stream)
            if isinstance(event, Utterance):
                event.utterance_id = lane.start.utterance_id
            outcome = getattr(event, "code", event.type) if isinstance(event, TERMINAL) else None
            self.reports.append(Said(lane.number, event.at, wire.encode(event), outcome))
            lane.at = event.at
            if outcome:
                self._lanes.pop(lane.number, None)
