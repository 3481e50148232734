"""A word as a small graph: its canonical forms, their accent variants, and anything else."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from accentor.acoustic.units import ANY_PHONE, HESITATION, NOTHING
from accentor.lattice import arcs as a
from accentor.lattice.arcs import Arc, Arcs, arc, sorted_arcs
from accentor.lattice.edits import align_phones
from accentor.lexicon.language import Language
from accentor.lexicon.phones import Pronunciation
from accentor.lexicon.rules import DELETED, Rules
from accentor.lexicon.tokens import SpokenWord

# Log weights. `ANY_PHONE` also pays for its choice among the phones.
_RULE = -3.5
_SUBSTITUTION, _DELETION, _INSERTION = -2.0, -6.0, -3.5
_FIRST_INSERTION = -3.7  # a sound between two words more likely ends the first
_HESITATION = -3.0
_LESS_USUAL = -0.3  # a pronunciation that is not the first
_LEXICAL_FLATTENING = 0.25  # a learner's guesses are far less sure than the G2P's
_CACHED_WORDS = 4096
_CACHED_GUESSES = 256  # words: needed only from when a text is compiled until they are said


class WordGraph(NamedTuple):
    """Paths run from node 0 to node `exit`."""

    arcs: Arcs
    exit: int


class WordGraphs:
    """Builds graphs, and remembers those of recent words."""

    def __init__(self, language: Language, rules: Rules) -> None:
        self._rules = rules
        self.phones = len(language.phones)
        self._misreadings = lru_cache(_CACHED_GUESSES)(language.lexical_candidates)
        self.spoken = lru_cache(_CACHED_WORDS)(self._spoken)
        self.silent_openings = lru_cache(_CACHED_WORDS)(self._silent_openings)
        self.with_lexical_errors = lru_cache(_CACHED_WORDS)(self._with_lexical_errors)

    def _spoken(self, pronunciations: tuple[Pronunciation, ...]) -> WordGraph:
        exit_node = 1 + sum(len(each.phones) + 1 for each in pronunciations)
        arcs, first = [], 1
        for owner, pronunciation in enumerate(pronunciations):
            last = first + len(pronunciation.phones)
            arcs.append(arc(0, first, NOTHING, _LESS_USUAL if owner else 0, a.ENTER, owner=owner))
            arcs += self._chain(pronunciation, owner, first)
            arcs.append(arc(last, exit_node, NOTHING, 0, a.LEAVE, owner=owner))
            first = last + 1
        return WordGraph(sorted_arcs(arcs), exit_node)

    def _chain(self, word: Pronunciation, owner: int, first: int) -> Iterator[Arc]:
        replaced, added = self._rules.variants(word)
        anything = self.phones + ANY_PHONE
        for slot, insertions in enumerate(added):
            here = first + slot
            for phone, rule, weight in insertions:
                if rule is None:
                    yield arc(here, here, phone, weight, owner=owner)
                else:
                    yield arc(
                        here, here, phone, _RULE + weight, a.INSERT, a.BY_RULE, slot, owner, rule
                    )
            yield arc(
                here,
                here,
                anything,
                _INSERTION if slot else _FIRST_INSERTION,
                a.INSERT,
                a.OTHER,
                slot,
                owner,
            )
            if slot == len(replaced):
                break
            if slot:
                yield arc(here, here, self.phones + HESITATION, _HESITATION, owner=owner)
            step = here, here + 1
            yield arc(*step, word.phones[slot], 0, a.KEEP, a.CANONICAL, slot, owner)
            for phone, rule, weight in replaced[slot]:
                unit, effect = (NOTHING, a.DELETE) if phone == DELETED else (phone, a.SUBSTITUTE)
                if rule is None:
                    yield arc(*step, unit, weight, a.KEEP, a.CANONICAL, slot, owner)
                else:
                    yield arc(*step, unit, _RULE + weight, effect, a.BY_RULE, slot, owner, rule)
            yield arc(*step, anything, _SUBSTITUTION, a.SUBSTITUTE, a.OTHER, slot, owner)
            if all(variant.phone != DELETED for variant in replaced[slot]):
                yield arc(*step, NOTHING, _DELETION, a.DELETE, a.OTHER, slot, owner)

    def _with_lexical_errors(self, word: SpokenWord) -> WordGraph:
        """Each guess from the spelling is a chain, laid against the canonical phones."""
        graph = self.spoken(word.pronunciations)
        candidates = self._misreadings(word)
        if not candidates:
            return graph
        arcs, node = [], graph.exit
        for guess, log_score in candidates:
            steps, owner = self._steps(word, guess)
            if not steps:
                continue
            weight = _LEXICAL_FLATTENING * (log_score - candidates[0][1])
            arcs.append(arc(0, node, NOTHING, weight, a.ENTER, a.LEXICAL, owner=owner))
            native = iter(self._rules.variants(guess)[0])
            for unit, effect, slot in steps:
                arcs.append(arc(node, node + 1, unit, 0, effect, a.CANONICAL, slot, owner))
                for phone, rule, cost in () if unit == NOTHING else next(native):
                    # Only where it agrees with the word, or a guess could turn back into it.
                    if rule is None and effect == a.KEEP:
                        arcs.append(
                            arc(node, node + 1, phone, cost, effect, a.CANONICAL, slot, owner)
                        )
                node += 1
            arcs.append(arc(node, -1, NOTHING, 0, a.LEAVE, owner=owner))
            node += 1
        joined = a.joined([graph.arcs, np.array(arcs, a.ARC)])
        joined["target"][joined["effect"] == a.LEAVE] = node
        return WordGraph(a.by_source(joined), node)

    def _silent_openings(self, word: SpokenWord) -> list[int]:
        """Phones that the spelling suggests before the word's first, as the p of psalm."""
        right = [each.phones[:2] for each in word.pronunciations]
        guesses = [guess.phones for guess, _ in self._misreadings(word)]
        return sorted({each[0] for each in guesses if each[1:3] in right and each[:2] not in right})

    def _steps(
        self, word: SpokenWord, guess: Pronunciation
    ) -> tuple[list[tuple[int, int, int]], int]:
        """A guess's (unit, effect, slot) against the nearest canonical form, and which that is.

        There are none if natives say the word that way.
        """
        best: tuple[list[tuple[int, int, int]], int] = ([], 0)
        fewest = math.inf
        for owner, canonical in enumerate(word.pronunciations):
            native = self.native_units(canonical)
            steps, slot, edits = [], 0, 0
            for expected, said in align_phones(canonical.phones, guess.phones):
                unit = NOTHING if said is None else guess.phones[said]
                effect = a.DELETE if said is None else a.SUBSTITUTE
                effect = (
                    a.INSERT if expected is None else a.KEEP if unit in native[slot] else effect
                )
                steps.append((unit, effect, slot))
                slot += expected is not None
                edits += effect != a.KEEP
            if edits < fewest:
                best, fewest = (steps if edits else [], owner), edits
        return best

    @lru_cache(16)  # noqa: B019  (asked for again by each of a word's guesses)
    def native_units(self, word: Pronunciation) -> list[set[int]]:
        return [
            {phone, *(variant.phone for variant in variants if variant.rule is None)}
            for phone, variants in zip(word.phones, self._rules.variants(word)[0], strict=True)
        ]
