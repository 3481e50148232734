"""Follows the reader through a text, and analyses each word once they have clearly left it."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from accentor.acoustic.frames import FrameWindow, Look
from accentor.acoustic.units import SILENCE
from accentor.assessment.insertions import describe_addition
from accentor.lattice.arcs import KEEP
from accentor.lattice.finder import Finder
from accentor.lattice.route import Addition, Attempt, Route, read_route
from accentor.lattice.text_graph import TextGraph
from accentor.lattice.tracker import REACH, Tracker
from accentor.scoring.analysis import Analyser, Analysis
from accentor_protos.results import Insertion

# In frames.
_NEXT_SOUND = 2
_PAUSE = 8  # shorter ones may be a stop's closure
_IN_DOUBT = 12  # more must bear out a skip, a return, or a word that is mostly wrong
_MOVED = 4  # a word whose edge moves further is analysed again
_OPEN, _MEMORY = 150, 400  # later speech may still change the route this far back: always; at most
_SLACK = 30  # kept before the horizon, where a word's boundary may yet move
_SHORTEST_ADDITION = 4
_LOST_AFTER = 50  # with no sure run of words

_PLAIN = 0.7  # of a word's phones are as expected, on the tracker's path or the lattice's
_LEAD = 2.0  # log odds against the reader still being in the word
_SURE_PHONES = 8
_REMEMBERED = 24  # analyses, since the best route comes and goes


class Settled(NamedTuple):
    analyses: list[Analysis]
    """In the order they were said."""
    insertions: list[Insertion]


class Follower:
    def __init__(self, text: TextGraph, analyser: Analyser) -> None:
        self.text, self._analyser = text, analyser
        self.window, self.route = FrameWindow(), Route([], [], [], None, None)
        """The best account of the frames that are not settled."""
        self.open: list[Analysis] = []
        """The route's attempts that have been analysed."""
        self._tracker, self._horizon = Tracker(text), 0
        self._finder = Finder(text) if len(text.tokens) > REACH else None
        self._last_settled: Analysis | None = None
        self._settled = Settled([], [])
        self._remembered: list[Analysis] = []
        self._sure_until = 0

    @property
    def latest(self) -> Analysis | None:
        return self.open[-1] if self.open else self._last_settled

    @property
    def unconfirmed(self) -> list[Analysis]:
        """Settled, and not yet taken."""
        return self._settled.analyses

    def hear(self, look: Look) -> list[Analysis]:
        """Gives the analyses that are new."""
        self._settle(self._next_horizon())
        self.window.extend(look.frames, look.redone)
        self._tracker.advance(look.frames.table, self.window.start, look.redone)
        self._read(ended=False)
        if self._finder:
            self._find_again(self._finder)
        return self._analyse(patient=True)

    def conclude(self, ended: bool) -> None:
        """Nothing more will bear out the words in doubt: the reader has paused, or has `ended`."""
        if ended and self.window.end:
            self._read(ended)
        self._analyse(patient=False)

    def take_settled(self) -> Settled:
        """What no later speech can change. It is given once."""
        settled, self._settled = self._settled, Settled([], [])
        return settled

    def open_insertions(self, ended_by: int) -> list[Insertion]:
        """Of the route, as far as they end by this frame."""
        return [self._describe(each) for each in self.route.additions if each.end <= ended_by]

    def _describe(self, addition: Addition) -> Insertion:
        reached = self._last_settled.token + 1 if self._last_settled else 0
        return describe_addition(addition, self.route, reached, self.window)

    def _read(self, ended: bool) -> None:
        route = read_route(self._tracker.path(self.window.start + 1, ended), self.text)
        self.route = replace(
            route,
            attempts=[each for each in route.attempts if each.mostly_after(self._horizon)],
            additions=[
                replace(each, start=max(each.start, self._horizon))
                for each in route.additions
                if each.end > self._horizon and each.end - each.start >= _SHORTEST_ADDITION
            ],
        )

    def _analyse(self, patient: bool) -> list[Analysis]:
        self.open, fresh = [], []
        for attempt in self.route.attempts:
            analysis = next((e for e in reversed(self._remembered) if _same(e, attempt)), None)
            if analysis is None:
                if patient and not self._has_left(attempt):
                    break
                analysis = self._analyser(attempt, self.latest, self.text, self.window)
                fresh.append(analysis)
            self.open.append(analysis)
        if fresh:
            others = [each for each in self._remembered if each not in self.open]
            self._remembered = [*others[-_REMEMBERED:], *self.open]
        return fresh

    def _has_left(self, attempt: Attempt) -> bool:
        silence = self.text.phones + SILENCE
        later = [step for step in self.route.steps if step.start >= attempt.end]
        frames = sum(step.end - step.start for step in later)
        sounding = sum(step.end - step.start for step in later if step.unit != silence)
        own = [step for step in self.route.steps if attempt.start <= step.start < attempt.end]
        expected = sum(step.effect == KEEP for step in own) >= _PLAIN * len(own)
        plain = expected and attempt.token == (self.latest.token + 1 if self.latest else 0)
        if frames < (_PAUSE if sounding < _NEXT_SOUND else 0) or (frames < _IN_DOUBT and not plain):
            return False
        return frames >= 2 * _IN_DOUBT or self._tracker.lead_over(attempt.token) >= _LEAD

    def _next_horizon(self) -> int:
        route, end = self.route, self.window.end
        # Only the next word shows whether the speech before it held a bad try at another.
        undecided = [each.start for each in route.attempts[-1:] or route.additions[:1]]
        undecided += [each.start for each in route.attempts if each.end > end - _OPEN]
        undecided += [route.unfinished.start] if route.unfinished else []
        undecided += [self._sure_until] if self._finder else []
        return max(min([end - _OPEN, *undecided]), end - _MEMORY)

    def _settle(self, frame: int) -> None:
        if frame <= self._horizon:
            return
        cut = [replace(e, end=min(e.end, frame)) for e in self.route.additions if e.start < frame]
        self._settled.insertions.extend(map(self._describe, cut))
        done = [each for each in self.open if not each.attempt.mostly_after(frame)]
        self._settled.analyses.extend(done)
        self._last_settled = done[-1] if done else self._last_settled
        self.open, self._horizon = self.open[len(done) :], frame
        self._remembered = [e for e in self._remembered if e.attempt.mostly_after(frame)]
        self.window.drop_before(frame - _SLACK)

    def _find_again(self, finder: Finder) -> None:
        """Take up a reader who has gone beyond the tracker's reach, from where they left off."""
        sure = [each.attempt.end for each in sure_run(self.open)]
        since = self._sure_until = max([self._horizon, *sure])
        if self.window.end - since < _LOST_AFTER:
            return
        found = finder.find(self.window.log_posteriors(since, self.window.end), self._tracker.token)
        if found is None:
            return
        for each in self.open:  # the last words before the leap, if they are too few to be sure
            if each.attempt.end > since:
                if each.matched < _PLAIN or each.attempt.end > self._sure_until + found.frame:
                    break
                since = each.attempt.end
        self._settle(since)
        self._tracker.restart(found.token, since)
        self._tracker.advance(self.window.between(since, self.window.end).table, since)
        self._read(ended=False)


def sure_run(analyses: Sequence[Analysis]) -> list[Analysis]:
    """The latest run of plain words in turn that is too long to be chance; or none."""
    sure, run = list[Analysis](), list[Analysis]()
    for each in analyses:
        in_turn = run if run and each.token == run[-1].token + 1 else []
        run = [*in_turn, each] if each.matched >= _PLAIN else []
        sure = run if sum(word.phones for word in run) >= _SURE_PHONES else sure
    return sure


def _same(analysis: Analysis, attempt: Attempt) -> bool:
    known = analysis.attempt
    return (
        known.token == attempt.token
        and max(abs(known.start - attempt.start), abs(known.end - attempt.end)) <= _MOVED
        and [each.part for each in known.stretches] == [each.part for each in attempt.stretches]
    )
