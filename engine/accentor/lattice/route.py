"""Reads the tracker's path as attempts at words, and the speech between them.

It is done afresh for each block, so the records are structs, which are quicker made than tuples.
"""

from itertools import starmap

import numpy as np
from msgspec import Struct
from numba import njit

from accentor.acoustic.units import HESITATION, NOTHING, SILENCE
from accentor.arrays import Ints
from accentor.lattice import arcs as a
from accentor.lattice.arcs import Arcs
from accentor.lattice.text_graph import TextGraph
from accentor.lattice.tracker import JUMP


class Step(Struct, frozen=True):
    """A segment on the path. Frames count those searched, so they pass over long silences."""

    unit: int
    start: int
    end: int
    effect: int
    slot: int
    part: int
    arc: int


class Stretch(Struct, frozen=True):
    """The frames of one spoken word, and the segments on either side."""

    part: int
    start: int
    end: int
    before: Step | None
    after: Step | None


class Attempt(Struct, frozen=True):
    token: int
    stretches: list[Stretch]

    @property
    def start(self) -> int:
        return self.stretches[0].start

    @property
    def end(self) -> int:
        return self.stretches[-1].end

    def mostly_after(self, frame: int) -> bool:
        return self.start + self.end > 2 * frame


class Addition(Struct, frozen=True):
    """Speech between words."""

    start: int
    end: int
    filler: bool


class Unfinished(Struct, frozen=True):
    """The attempt still being made."""

    token: int
    start: int


class Route(Struct, frozen=True):
    attempts: list[Attempt]
    """Those that have ended, in the order they were made."""
    additions: list[Addition]
    steps: list[Step]
    """Every segment; a run of silence is one."""
    unfinished: Unfinished | None
    speech_end: int | None


@njit(cache=True, nogil=True)
def _segments(path: Ints, arcs: Arcs, phones: int) -> tuple[Ints, Ints]:
    """Rows of `Step`'s fields; and of each part begun, its first step, and its end step or -1."""
    steps, spans = np.empty((len(path), 7), np.int64), np.empty((len(path), 3), np.int64)
    silence, count, begun, inside = phones + SILENCE, 0, 0, False
    for index, start, end in path:
        if index == JUMP:
            continue
        arc = arcs[index]
        if arc.owner != a.NO_WORD and not inside:
            spans[begun], begun, inside = (np.int64(arc.owner), count, -1), begun + 1, True
        if arc.effect == a.LEAVE:
            spans[begun - 1, 0], spans[begun - 1, 2], inside = arc.owner, count, False
        if arc.unit == NOTHING:
            continue
        unit = silence if arc.unit == phones + HESITATION else arc.unit
        if unit == silence and count and steps[count - 1, 0] == silence:
            count, start = count - 1, steps[count - 1, 1]
        row, count = steps[count], count + 1
        row[0], row[1], row[2], row[3] = unit, start, end, arc.effect
        row[4], row[5], row[6] = arc.slot, arc.owner, index
    return steps[:count], spans[:begun]


def read_route(path: Ints, graph: TextGraph) -> Route:
    rows, spans = (each.tolist() for each in _segments(path, graph.arcs, graph.phones))
    steps, silence = list(starmap(Step, rows)), graph.phones + SILENCE
    part, first_step, _ = spans.pop() if spans and spans[-1][2] < 0 else (None, 0, 0)
    attempts: list[Attempt] = []
    stretches: list[Stretch] = []
    for index, first, last in spans if steps else ():
        before = steps[first - 1] if first else None
        after = steps[last] if last < len(steps) else None
        start = before.end if before else steps[0].start
        stretches.append(
            Stretch(index, start, steps[last - 1].end if last else start, before, after)
        )
        if graph.parts[index].last:
            if stretches[-1].end > stretches[0].start:  # or every phone was left out
                attempts.append(Attempt(graph.parts[index].token, stretches))
            stretches = []
    unfinished = None
    if stretches:
        unfinished = Unfinished(graph.parts[stretches[0].part].token, stretches[0].start)
    elif part is not None and first_step < len(steps):
        unfinished = Unfinished(graph.parts[part].token, steps[first_step].start)
    speech_end = next((step.end for step in reversed(steps) if step.unit != silence), None)
    return Route(attempts, _additions(steps), steps, unfinished, speech_end)


def _additions(steps: list[Step]) -> list[Addition]:
    additions: list[Addition] = []
    for step in [step for step in steps if step.effect >= a.ADDED]:
        start, filler = step.start, step.effect == a.FILLER
        if additions and additions[-1].end == start:
            joined = additions.pop()
            start, filler = joined.start, filler and joined.filler
        additions.append(Addition(start, step.end, filler))
    return additions
