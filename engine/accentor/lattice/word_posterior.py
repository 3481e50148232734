"""How one word was said: the posterior of each type of error, and of each arc.

    p(error | audio) = Σ over paths that are not canonical of p(audio, path)^γ  /  Σ over all paths

The sum runs over the word and the sound on either side of it, so its boundaries are free to move.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from accentor.acoustic.units import NOTHING
from accentor.arrays import Floats, Ints
from accentor.lattice.arcs import ARC, Arcs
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
    word: Arcs, exit_node: int, before: int, after: int, silence: int, out: Arcs
) -> tuple[Arcs, Ints, Floats]:
    """Put a word between its neighbours, and count edits in the nodes.

    Gives the arcs, the word's arc that each is a copy of (or -1), and each edit state's prior mass.
    """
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


def word_posterior(
    graph: WordGraph, table: Floats, before: int, after: int, silence: int
) -> WordPosterior:
    """`table` covers the word, and the units `before` and `after` it."""
    room = np.empty((len(graph.arcs) + 4) * _STATES, ARC)
    arcs, origins, masses = _unfold(graph.arcs, graph.exit, before, after, silence, room)
    nodes = (_LEAD + graph.exit + 3) * _STATES
    finals = np.arange(nodes - _STATES, nodes)
    type_masses = np.bincount(_STATE_TYPES, masses) + 1e-300
    final_weights = np.log(TYPE_PRIORS / type_masses)[_STATE_TYPES] * (masses > 0)
    ends, counts = posteriors(table, arcs, nodes, finals, final_weights)
    likely = np.flatnonzero(counts >= _NEGLIGIBLE * ends.sum())
    path = best_path(table, arcs[likely], nodes, finals, final_weights)
    path[:, 0] = origins[likely[path[:, 0]]]
    types = np.bincount(_STATE_TYPES, ends).astype(float)
    if types.sum() < 0.5:  # no path is likely enough to be represented
        types = np.eye(len(TYPE_PRIORS))[OTHER_ERROR]
    word_counts = np.bincount(origins + 1, counts, len(graph.arcs) + 1)[1:].astype(float)
    return WordPosterior(types, word_counts, path[path[:, 0] >= 0])
