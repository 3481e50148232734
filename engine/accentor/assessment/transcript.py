"""Everything that has been concluded of one text: the source of the result."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from accentor.acoustic.frames import Look
from accentor.arrays import Floats
from accentor.assessment.follower import Follower
from accentor.assessment.insertions import join_insertions, repetition
from accentor.assessment.result import Melody, make_result
from accentor.lattice.text_graph import TextGraph
from accentor.pack import Models
from accentor.scoring.analysis import Analysis
from accentor.scoring.head import CONTEXT_WORDS
from accentor.scoring.tally import Tally
from accentor.scoring.verdicts import Judge, Verdict
from accentor_protos.results import Insertion, Quality, Result

_Try = TypeVar("_Try", Analysis, Verdict)
_RECOGNISABLE = 0.6  # of a word's phones


class Changes(NamedTuple):
    tokens: list[int]
    insertions: list[Insertion]


def standing(tries: Sequence[_Try]) -> _Try:
    """The last attempt at a word counts, unless it is hardly that word and an earlier one is."""
    enough = min(_RECOGNISABLE, max(each.matched for each in tries))
    return next(each for each in reversed(tries) if each.matched >= enough)


def counted(analyses: Sequence[Analysis]) -> list[Analysis]:
    """The attempt that stands for each word, in the order they were said."""
    tries: dict[int, list[Analysis]] = {}
    for analysis in analyses:
        tries.setdefault(analysis.token, []).append(analysis)
    chosen = set(map(standing, tries.values()))
    return [each for each in analyses if each in chosen]


class Transcript:
    """A word is judged as the reader leaves it, and again with its phrase.

    Only its marks then depend on the words after it; whether it was wrong does not.
    """

    def __init__(self, text: TextGraph, models: Models, judge: Judge) -> None:
        self.follower, self.judge = Follower(text, models.analyser), judge
        self._head, self._rule_names = models.head, models.vocabulary.rules.names
        self._context: list[Analysis] = []
        self._tries: dict[int, list[Verdict]] = {}
        self._open: list[Analysis] = []
        self._settled_insertions: list[Insertion] = []
        self._open_insertions: list[Insertion] = []
        self._melody = Melody()

    def hear(self, look: Look) -> list[Analysis]:
        """Gives the attempts that the reader has just left."""
        self._melody.hear(look)
        return self.follower.hear(look)

    def first_verdict(self, analysis: Analysis) -> Verdict:
        said = [*self._context, *self.follower.unconfirmed, *self.follower.open]
        before = [e for e in counted(said[: said.index(analysis)]) if e.token < analysis.token]
        return self.judge(analysis, self._head([*before[-CONTEXT_WORDS:], analysis])[-1])

    def verdict(self, token: int) -> Verdict:
        """As of the last `confirm`."""
        tries = self._tries.get(token)
        return standing(tries) if tries else self.judge.omitted(token)

    def confirm(self, paused: bool, ended: bool = False) -> Changes:
        """Mark all that has been said since the last call, and what was still open then."""
        follower = self.follower
        if paused or ended:
            follower.conclude(ended)
        settled, added = follower.take_settled()
        self._settled_insertions += (since := join_insertions(added))
        heard, touched = [*settled, *follower.open], set[int]()
        if heard != self._open:
            for analysis in reversed(self._open):
                self._tries[analysis.token].pop()
            for analysis, marks in zip(heard, self._mark(heard), strict=True):
                self._tries.setdefault(analysis.token, []).append(self.judge(analysis, marks))
            touched = {each.token for each in (*self._open, *heard)}
        self._context = [*self._context, *settled][-CONTEXT_WORDS:]
        self._open = list(follower.open)
        self._open_insertions = follower.open_insertions(follower.window.end)
        repeated = [each for token in touched for each in self._repetitions(token)]
        return Changes(sorted(touched), join_insertions(since + self._open_insertions + repeated))

    def result(self, duration: float, quality: Quality) -> Result:
        verdicts = [self.verdict(token) for token in range(len(self.follower.text.tokens))]
        words, tally = [verdict.word for verdict in verdicts], Tally(self._rule_names)
        for verdict in verdicts:
            tally.add(verdict)
        added = self._settled_insertions + self._open_insertions
        repeated = [each for token in self._tries for each in self._repetitions(token)]
        scores = tally.scores() if added or any(self._tries.values()) else None
        insertions = join_insertions(added + repeated)
        return make_result(scores, words, insertions, tally, self._melody, duration, quality)

    def _mark(self, heard: Sequence[Analysis]) -> list[list[Floats]]:
        """Attempts that do not count are marked alone, so that they colour no other word."""
        group = counted([*self._context, *heard])
        marks = dict(zip(group, self._head(group), strict=True)) if group else {}
        return [marks.get(each) or self._head([each])[0] for each in heard]

    def _repetitions(self, token: int) -> list[Insertion]:
        tries = self._tries.get(token, [])
        stands = standing(tries) if len(tries) > 1 else None
        return [
            repetition(each.word, each.matched >= _RECOGNISABLE)
            for each in tries
            if stands and each is not stands
        ]
