"""A whole reference as one graph, with room between words for what readers add."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from accentor.acoustic.units import ANY_PHONE, NOTHING, SILENCE
from accentor.arrays import Ints
from accentor.lattice import arcs as a
from accentor.lattice.arcs import Arcs, arc, sorted_arcs
from accentor.lattice.word_graph import WordGraphs
from accentor.lexicon.tokens import SpokenWord, Token
from accentor_protos.errors import AccentorError

MAX_ARCS = 2_000_000
# Log weights.
# Talk about something else is likelier before the text than inside it, and likeliest after it.
_ADDED, _ADDED_PHONE, _LEADING_PHONE, _TRAILING_PHONE = -2.0, -0.8, -0.5, 0.6
# One sound beside a word is that word's error, unless it could be a word itself.
_STRAY_PHONE, _STRAY_WORD = -4.5, -6.5
_FILLER = -6.0
_OPENING = -4.0  # or the word before would be blamed for it
_REPLACED, _REPLACED_PHONE = -3.0, -0.8  # something else altogether in a word's place


class Part(NamedTuple):
    """A spoken word's place in the text."""

    token: int
    word: SpokenWord
    first: bool
    last: bool
    """Of its reading."""


@dataclass(frozen=True)
class TextGraph:
    """Each token has a gap, then an entry, then its readings. One more gap ends the text."""

    arcs: Arcs
    first_arcs: Ints
    """(nodes + 1,): where each node's arcs begin."""
    gaps: Ints
    """(tokens + 2,): the first node of each token and of the last gap, then the number of nodes."""
    entry_offset: int
    """From a gap's node to the entry's."""
    parts: list[Part]
    tokens: Sequence[Token]
    phones: int
    """How many the pack has."""


class TextGraphs:
    def __init__(
        self, words: WordGraphs, fillers: Sequence[Sequence[int]], lone_words: frozenset[int]
    ) -> None:
        """`lone_words` are the phones that often stand alone."""
        self._lone_words = lone_words
        self._words = words
        self._silence, self._anything = words.phones + SILENCE, words.phones + ANY_PHONE
        self._entry_offset = 2 + sum(len(filler) - 1 for filler in fillers)
        self._inner_gap = self._gap(fillers, _ADDED_PHONE)
        self._first_gap = self._gap(fillers, _LEADING_PHONE)
        self._last_gap = self._gap(fillers, _TRAILING_PHONE)

    def _gap(self, fillers: Sequence[Sequence[int]], phone_weight: float) -> Arcs:
        gap = [
            arc(0, 0, self._silence),
            arc(0, 0, self._anything, _STRAY_PHONE, a.ADDED),
            *(arc(0, 0, phone, _STRAY_WORD, a.ADDED) for phone in sorted(self._lone_words)),
            arc(0, 1, self._anything, _ADDED + phone_weight, a.ADDED),
            arc(1, 1, self._anything, phone_weight, a.ADDED),
            arc(1, 0, self._anything, phone_weight, a.ADDED),
        ]
        node = 2
        for filler in fillers:
            stops = [0, *range(node, node + len(filler) - 1), 0]
            gap += [
                arc(stops[k], stops[k + 1], phone, 0 if k else _FILLER, a.FILLER)
                for k, phone in enumerate(filler)
            ]
            node += len(filler) - 1
        return sorted_arcs(gap)

    def build(self, tokens: Sequence[Token], misread: bool = True) -> TextGraph:
        """Unless its words may be `misread`, the G2P is not needed, which halves the cost."""
        pieces: list[tuple[Arcs, int, int]] = []  # arcs, their first node, their spoken word
        links: list[a.Arc] = []
        parts: list[Part] = []
        gaps, size = [0], 0
        for index, token in enumerate(tokens):
            entry = gaps[-1] + self._entry_offset
            pieces.append((self._inner_gap if index else self._first_gap, gaps[-1], a.NO_WORD))
            usual, node, exits = len(parts), entry + 1, []
            for reading in token.readings:
                previous = entry
                for position, word in enumerate(reading):
                    graph = self._words.spoken(word.pronunciations)
                    links.append(arc(previous, node, NOTHING))
                    if position:
                        links.append(arc(previous, previous, self._silence))
                    links += [
                        arc(node, node, phone, _OPENING, a.INSERT, owner=len(parts))
                        for phone in (self._words.silent_openings(word) if misread else ())
                    ]
                    pieces.append((graph.arcs, node, len(parts)))
                    parts.append(Part(index, word, position == 0, position == len(reading) - 1))
                    previous = node + graph.exit
                    node = previous + 1
                    size += len(graph.arcs)
                exits.append(previous)
            if len(token.readings[0]) == 1:
                links += self._replacement(entry, node, usual)
                exits.append(node + 2)
                node += 3
            links += [arc(each, node, NOTHING) for each in exits]
            gaps.append(node)
            if size > MAX_ARCS:
                raise AccentorError(
                    "too_long", f"the text needs more than {MAX_ARCS:,} lattice arcs; split it"
                )
        pieces.append((self._last_gap, gaps[-1], a.NO_WORD))
        gaps.append(gaps[-1] + self._entry_offset + 1)

        arcs = _join(pieces, links)
        first_arcs = np.searchsorted(arcs["source"], np.arange(gaps[-1] + 1)).astype(np.int32)
        return TextGraph(
            arcs, first_arcs, np.array(gaps), self._entry_offset, parts, tokens, self._words.phones
        )

    def _replacement(self, entry: int, node: int, part: int) -> list[a.Arc]:
        """A free phone loop, so that speech in a word's place is never an omission."""
        return [
            arc(entry, node, NOTHING, _REPLACED, a.ENTER, owner=part),
            arc(node, node + 1, self._anything, _REPLACED_PHONE, a.INSERT, owner=part),
            arc(node + 1, node + 1, self._anything, _REPLACED_PHONE, a.INSERT, owner=part),
            arc(node + 1, node + 2, NOTHING, 0, a.LEAVE, owner=part),
        ]


def _join(pieces: Sequence[tuple[Arcs, int, int]], links: list[a.Arc]) -> Arcs:
    graphs, offsets, owners = zip(*pieces, strict=True)
    sizes = [len(graph) for graph in graphs]
    arcs = a.joined([*graphs, np.array(links, a.ARC)])
    placed, shifts = arcs[: sum(sizes)], np.repeat(offsets, sizes).astype(np.int32)
    placed["source"] += shifts
    placed["target"] += shifts
    placed["owner"] = np.repeat(owners, sizes)
    return a.by_source(arcs)
