"""How one word was said: the posterior of each type of error, and of each arc.

    p(error | audio) = Σ over paths that are not canonical of p(audio, path)^γ  /  Σ over all paths

The sum runs over the word and the sound on either side of it, so its boundaries are free to move.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from accentor.acoustic.units import NOTHING
from accentor.arrays import Floats, Ints
from accentor.lattice.arcs import Arcs
from accentor.lattice.sum_product import best_path, posteriors
from accentor.lattice.word_graph import WordGraph

RIGHT, ACCENT, LEXICAL_ERROR, OTHER_ERROR = range(4)
"""Error types."""
TYPE_PRIORS = np.array([1.0, 0.08, 0.02, 0.04])
"""Whatever the number of paths of each type that a word has."""

# A node is copied once for each edit state: none, one rule, two rules, lexical, other.
_STATE_TYPES = np.array([RIGHT, ACCENT, ACCENT, LEXICAL_ERROR, OTHER_ERROR])
_NEXT_STATE = np.array(  # by an arc's kind, from each state
    [[0, 1, 2, 3, 4], [1, 2, 4, -1, 4], [4, 4, 4, -1, 4], [3, -1, -1, -1, -1]]
)
_STATES = len(_STATE_TYPES)
_LEAD = 2  # nodes before the word
_NEGLIGIBLE = 1e-6  # an arc with less posterior is not searched for the best path; most have less


class WordPosterior(NamedTuple):
    types: Floats
    """(4,), summing to 1."""
    counts: Floats
    """(arcs,): how often each arc of the word's graph is expected to be taken."""
    path: Ints
    """(steps, 3): the best path's arcs, with their first and end frames."""


@njit(cache=True, nogil=True)
def _unfold(
    word: Arcs, exit_node: int, before: int, after: int, silence: int
) -> tuple[Arcs, Ints, Floats]:
    """Put a word between its neighbours, and count edits in the nodes.

    Gives the arcs, the word's arc that each is a copy of (or -1), and each edit state's prior mass.
    """
    out = np.empty((len(word) + 4) * _STATES, word.dtype)
    origins, count = np.full(len(out), -1), 0

    def add(source: int, target: int, unit: int, weight: float, origin: int) -> None:
        nonlocal count
        out[count].source, out[count].target = source, target
        out[count].unit, out[count].weight = unit, weight
        origins[count] = origin
        count += 1

    add(0, _STATES, NOTHING if before == silence else before, 0.0, -1)
    add(_STATES, _LEAD * _STATES, silence, 0.0, -1)
    add(_STATES, _LEAD * _STATES, NOTHING, 0.0, -1)
    mass = np.zeros((exit_node + 1, _STATES))
    mass[0, 0] = 1.0
    first = 0
    for node in range(exit_node):
        last = first
        while last < len(word) and word[last].source == node:
            last += 1
        for state in range(_STATES):
            if mass[node, state] == 0:
                continue
            looping = 0.0
            for each in word[first:last]:
                if each.target == node and _NEXT_STATE[each.kind, state] == state:
                    looping += np.exp(each.weight)
            mass[node, state] /= 1 - looping
            for i in range(first, last):
                each = word[i]
                onward = _NEXT_STATE[each.kind, state]
                if onward < 0:
                    continue
                source, target = (_LEAD + node) * _STATES, (_LEAD + each.target) * _STATES
                add(source + state, target + onward, each.unit, each.weight, i)
                if each.target != node or onward != state:
                    mass[each.target, onward] += mass[node, state] * np.exp(each.weight)
        first = last
    for step in range(2):
        for state in range(_STATES):
            source = (_LEAD + exit_node + step) * _STATES + state
            add(
                source,
                source + _STATES,
                NOTHING if step == 0 or after == silence else after,
                0.0,
                -1,
            )
            if step == 0:
                add(source, source + _STATES, silence, 0.0, -1)
    return out[:count], origins[:count], mass[exit_node]


@njit(cache=True, nogil=True)
def _weigh(
    word: Arcs, exit_node: int, table: Floats, before: int, after: int, silence: int
) -> tuple[Floats, Floats, Ints]:
    arcs, origins, masses = _unfold(word, exit_node, before, after, silence)
    nodes = (_LEAD + exit_node + 3) * _STATES
    finals, final_weights = np.arange(nodes - _STATES, nodes), np.zeros(_STATES)
    type_masses = _sums(_STATE_TYPES, masses, len(TYPE_PRIORS))
    for state, kind in enumerate(_STATE_TYPES):
        if masses[state] > 0:
            final_weights[state] = np.log(TYPE_PRIORS[kind] / type_masses[kind])
    ends, counts = posteriors(table, arcs, nodes, finals, final_weights)
    likely = np.flatnonzero(counts >= _NEGLIGIBLE * ends.sum())
    path, kept = best_path(table, arcs[likely], nodes, finals, final_weights), 0
    for index, start, end in path:
        path[kept] = origins[likely[index]], start, end
        kept += path[kept, 0] >= 0
    types = _sums(_STATE_TYPES, ends, len(TYPE_PRIORS))
    if types.sum() < 0.5:  # no path is likely enough to be represented
        types[:], types[OTHER_ERROR] = 0, 1
    return types, _sums(origins, counts, len(word)), path[:kept]


@njit(cache=True, nogil=True)
def _sums(groups: Ints, values: Floats, count: int) -> Floats:
    """Of each group's values. Those of group -1 are left out."""
    sums = np.zeros(count + 1)
    for k in range(len(groups)):
        sums[groups[k]] += values[k]
    return sums[:count]


def word_posterior(
    graph: WordGraph, table: Floats, before: int, after: int, silence: int
) -> WordPosterior:
    """`table` covers the word, and the units `before` and `after` it."""
    return WordPosterior(*_weigh(graph.arcs, graph.exit, table, before, after, silence))
