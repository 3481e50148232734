"""Provisional verdicts on the phones of the word being said, straight from the search."""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit

from accentor.arrays import Floats, Ints
from accentor.assessment.follower import Follower
from accentor.audio.grid import frame_to_seconds
from accentor.lattice import arcs as a
from accentor.lattice.arcs import Arcs
from accentor.lattice.route import Step
from accentor_protos.events import Event, PhoneEvent
from accentor_protos.results import Phone

_SOFTENING = 0.25  # a power of the posterior: right phones often share theirs with a neighbour


@njit(cache=True, nogil=True)
def weigh_step(
    arcs: Arcs, first_arcs: Ints, taken: int, log_posteriors: Floats
) -> tuple[int, int, Floats]:
    """The phone that was due where an arc was `taken`, its rule, and each phone's mean over it."""
    canonical = first_arcs[arcs[taken].source]
    while arcs[canonical].effect != a.KEEP:  # it is the first to lead onward from a node
        canonical += 1
    means = np.zeros(log_posteriors.shape[1] - 1)
    for frame in log_posteriors:
        for phone in range(len(means)):
            means[phone] += frame[phone] / len(log_posteriors)
    return arcs[canonical].unit, arcs[taken].rule, means


class PhoneFeed:
    """Tokens that may be read as several words get none: their phones' places are not known yet."""

    def __init__(self, follower: Follower, ipa: Sequence[str], rule_names: Sequence[str]) -> None:
        self._follower, self._ipa, self._rule_names = follower, ipa, rule_names
        self._told = (-1, -1)  # the last phone's token and slot
        self._told_until = 0

    def advance(self, at: float) -> list[Event]:
        events: list[Event] = []
        for step in self._follower.route.steps[:-1]:  # the last may not be over
            if step.end <= self._told_until or step.effect not in (a.KEEP, a.SUBSTITUTE):
                continue
            part = self._follower.text.parts[step.part]
            repeated = self._told[0] == part.token and step.slot <= self._told[1]
            if part.first and part.last and not repeated:
                self._told, self._told_until = (part.token, step.slot), step.end
                phone = self._verdict(step)
                events.append(
                    PhoneEvent(at=at, word_index=part.token, phone_index=step.slot, phone=phone)
                )
        return events

    def _verdict(self, step: Step) -> Phone:
        text, window = self._follower.text, self._follower.window
        log_posteriors = window.log_posteriors(step.start, step.end)
        expected, rule, means = weigh_step(text.arcs, text.first_arcs, step.arc, log_posteriors)
        heard, error, judged = expected, None, step.unit
        if step.effect == a.SUBSTITUTE:
            heard, judged = int(means.argmax()) if rule == a.NO_RULE else step.unit, expected
            error = "other" if rule == a.NO_RULE else self._rule_names[rule]
        start, end = window.in_stream(step.start, step.end)
        return Phone(
            phone=self._ipa[expected],
            start=frame_to_seconds(start),
            end=frame_to_seconds(end),
            score=round(100 * math.exp(_SOFTENING * min(means.item(judged), 0)), 1),
            heard=self._ipa[heard],
            error=error if heard != expected else None,
        )
