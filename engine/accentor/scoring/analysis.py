"""Looks closely at one attempt at a word, through its full lattice."""

import math
from dataclasses import dataclass

import numpy as np

from accentor.acoustic.frames import FrameWindow
from accentor.acoustic.units import SILENCE
from accentor.arrays import Floats, Ints
from accentor.audio.grid import FRAME_SECONDS
from accentor.lattice.arcs import NO_RULE, NO_WORD, Arcs
from accentor.lattice.route import Attempt, Step, Stretch
from accentor.lattice.text_graph import TextGraph
from accentor.lattice.word_graph import WordGraphs
from accentor.lattice.word_posterior import word_posterior
from accentor.lexicon.phones import UNSTRESSED, Pronunciation
from accentor.lexicon.tokens import SpokenWord
from accentor.scoring import evidence as e

_PHONE_CONTEXT, _SILENCE_CONTEXT = 12, 4  # frames
_LONGEST_PAUSE = 3.0  # seconds
_FREE_PAUSE = {"none": 0.0, "clause": 0.8, "sentence": math.inf}


@dataclass(frozen=True)
class PartAnalysis:
    word: SpokenWord
    pronunciation: Pronunciation
    """The canonical one that fits best."""
    types: Floats
    """(4,): the lattice's posterior of each error type."""
    rule_posteriors: dict[int, float]
    """For every rule that could apply."""
    arcs: Arcs
    slips: Ints
    """As in `Measured`."""
    bounds: Ints
    """(phones, 2), in the stream's frames."""
    features: Floats
    pooled: Floats


@dataclass(frozen=True, eq=False)
class Analysis:
    attempt: Attempt
    start: int
    end: int
    """In the stream's frames."""
    parts: list[PartAnalysis]
    matched: float
    """The share of the phones that the best path found as expected."""
    gap: int | None
    """Frames since the word before it in the text, if that was the last one said."""

    @property
    def token(self) -> int:
        return self.attempt.token

    @property
    def phones(self) -> int:
        return sum(len(part.bounds) for part in self.parts)


class Analyser:
    def __init__(self, graphs: WordGraphs, vowels: frozenset[int], log_durations: Floats) -> None:
        self._graphs, self._vowels, self._log_durations = graphs, vowels, log_durations
        self._silence = graphs.phones + SILENCE

    def __call__(
        self, attempt: Attempt, previous: Analysis | None, text: TextGraph, window: FrameWindow
    ) -> Analysis:
        start, end = window.in_stream(attempt.start, attempt.end)
        # The edge between two words may have moved since the first was judged.
        start = min(max(start, previous.end if previous else 0), end)
        parts = [self._part(each, text, window, start) for each in attempt.stretches]
        gap = None
        # A pause costs nothing where the text has one, nor does starting afresh.
        if previous is not None and attempt.token > 0:
            pause = (start - previous.end) * FRAME_SECONDS
            pause -= _FREE_PAUSE[text.tokens[attempt.token - 1].break_after]
            first = parts[0].features[0]
            first[e.PAUSE_BEFORE] = math.log1p(10 * min(max(pause, 0), _LONGEST_PAUSE))
            first[e.RETRIED] = previous.token >= attempt.token
            gap = start - previous.end if previous.token == attempt.token - 1 else None
        off_path = [value for part in parts for value in part.slips[:, 2].tolist()]
        return Analysis(attempt, start, end, parts, 1 - sum(off_path) / len(off_path), gap)

    def _part(
        self, stretch: Stretch, text: TextGraph, window: FrameWindow, earliest: int
    ) -> PartAnalysis:
        before, lead = self._context(stretch.before if stretch.start > window.start else None)
        after, trail = self._context(stretch.after)
        start = min(max(stretch.start - lead, window.start), window.end - 1)
        frames = window.between(start, max(stretch.end + trail, start + 2))
        graph = self._graphs.with_lexical_errors(word := text.parts[stretch.part].word)
        posterior = word_posterior(graph, frames.table, before, after, self._silence)
        pronunciation = word.pronunciations[graph.arcs["owner"][posterior.path[0, 0]]]
        phones = pronunciation.phones
        due = [self._due(stretch.before, -1, text), *phones, self._due(stretch.after, 0, text)]
        measured = e.measure_phones(graph.arcs, posterior, due, frames, self._log_durations)
        measured.features[:, e.WEAK_VOWEL] = [
            phone in self._vowels and stress == UNSTRESSED
            for phone, stress in zip(*pronunciation, strict=True)
        ]
        first, last = measured.features[0], measured.features[-1]
        first[e.SILENCE_BEFORE], first[e.SAME_BEFORE] = before == self._silence, before == phones[0]
        last[e.SILENCE_AFTER], last[e.SAME_AFTER] = after == self._silence, after == phones[-1]
        first[e.UNKNOWN_BEFORE], last[e.UNKNOWN_AFTER] = (
            u > self._silence for u in (before, after)
        )
        last[e.CONSONANT_AFTER] = after < self._silence and after not in self._vowels

        rules = graph.arcs["rule"] - NO_RULE
        totals = np.bincount(rules, posterior.counts).tolist()
        by_rule = {rule + NO_RULE: totals[rule] for rule in sorted(set(rules.tolist())) if rule}
        starts, ends = measured.bounds.T
        after_frames = np.concatenate([frames.numbers[:1], frames.numbers + 1])[ends]
        first_frames = np.where(
            ends > starts, frames.numbers.take(starts, mode="clip"), after_frames
        )
        # Each word is searched apart, so only the tracker's edges keep neighbours from overlapping.
        low, high = (max(edge, earliest) for edge in window.in_stream(stretch.start, stretch.end))
        bounds = np.stack([first_frames, after_frames], axis=1).clip(low, high)
        return PartAnalysis(
            word,
            pronunciation,
            posterior.types,
            by_rule,
            graph.arcs,
            measured.slips,
            bounds,
            measured.features,
            measured.pooled,
        )

    def _due(self, step: Step | None, edge: int, text: TextGraph) -> int:
        """A neighbouring segment's phone or, where it has none, that at its word's `edge`."""
        if step and step.unit > self._silence and step.part != NO_WORD:
            return text.parts[step.part].word.pronunciations[0].phones[edge]
        return min(step.unit, self._silence) if step else self._silence

    def _context(self, step: Step | None) -> tuple[int, int]:
        """A neighbouring segment's unit, and how many of its frames to search again."""
        if step is None:
            return self._silence, 0
        most = _SILENCE_CONTEXT if step.unit == self._silence else _PHONE_CONTEXT
        return step.unit, min(step.end - step.start, most)
