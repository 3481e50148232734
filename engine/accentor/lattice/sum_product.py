"""Semi-Markov sum-product and Viterbi over a graph, for a stretch of frames.

Paths run from node 0 before the first frame to one of `finals` after the last. `table` is as
`SegmentScorer` gives it.
"""

import numpy as np
from numba import njit

from accentor.arrays import Floats, Ints
from accentor.lattice.arcs import Arcs

_IMPOSSIBLE = -1e30


@njit(cache=True, nogil=True, fastmath=True)
def _likelihoods(table: Floats, arcs: Arcs) -> tuple[Floats, Floats]:
    """exp(table) for the units in use, as (units, frames, lengths), longest first; and the tails.

    Each frame's best score is taken out of all paths alike, which keeps the products in range.
    """
    frames, units, lengths = table.shape[0], table.shape[1], table.shape[2] - 1
    used = np.zeros(units, np.bool_)
    for each in arcs:
        if each.unit >= 0:
            used[each.unit] = True
    offsets = np.zeros(frames + 1)
    for t in range(frames):
        offsets[t + 1] = offsets[t] + table[t, :, lengths].max()
    segments, tails = np.empty((units, frames, lengths)), np.empty((units, frames))
    for unit in np.flatnonzero(used):
        for t in range(frames):
            tails[unit, t] = np.exp(table[t, unit, lengths] - offsets[t + 1] + offsets[t])
            for k in range(lengths):
                score = table[t, unit, k] - offsets[t + 1] + offsets[max(t - k, 0)]
                segments[unit, t, lengths - 1 - k] = np.exp(score) if k <= t else 0.0
    return segments, tails


@njit(cache=True, nogil=True, fastmath=True)
def posteriors(
    table: Floats, arcs: Arcs, nodes: int, finals: Ints, final_weights: Floats
) -> tuple[Floats, Floats]:
    """The posterior of each final node, and the expected count of each arc."""
    frames, lengths = table.shape[0], table.shape[2] - 1
    segments, tails = _likelihoods(table, arcs)
    weights = np.array([np.exp(np.float64(each.weight)) for each in arcs])

    # Column `lengths + t` is the mass that has covered t frames.
    forward = np.zeros((nodes, lengths + frames + 1))
    forward[0, lengths] = 1.0
    long = np.zeros(len(arcs))  # the mass in segments that have reached the table's length
    for t in range(frames + 1):
        for i in range(len(arcs) if t else 0):
            unit = arcs[i].unit
            if unit >= 0:
                source, mass = arcs[i].source, 0.0
                for k in range(lengths):
                    mass += forward[source, t + k] * segments[unit, t - 1, k]
                long[i] *= tails[unit, t - 1]
                forward[arcs[i].target, lengths + t] += weights[i] * (mass + long[i])
                long[i] += forward[source, t] * segments[unit, t - 1, 0]
        for i in range(len(arcs)):
            if arcs[i].unit < 0:
                mass = forward[arcs[i].source, lengths + t]
                forward[arcs[i].target, lengths + t] += weights[i] * mass

    backward = np.zeros_like(forward)
    ends = forward[finals, -1] * np.exp(final_weights)
    total = max(ends.sum(), 1e-300)
    backward[finals, -1] = np.exp(final_weights) / total
    counts = np.zeros(len(arcs))
    long[:] = 0.0
    for t in range(frames, -1, -1):
        for i in range(len(arcs) - 1, -1, -1):
            if arcs[i].unit < 0:
                onward = weights[i] * backward[arcs[i].target, lengths + t]
                backward[arcs[i].source, lengths + t] += onward
                counts[i] += forward[arcs[i].source, lengths + t] * onward
        for i in range(len(arcs) if t else 0):
            unit = arcs[i].unit
            if unit >= 0:
                source, mass = arcs[i].source, 0.0
                onward = weights[i] * backward[arcs[i].target, lengths + t]
                for k in range(lengths):
                    backward[source, t + k] += onward * segments[unit, t - 1, k]
                    mass += forward[source, t + k] * segments[unit, t - 1, k]
                longer = long[i] * segments[unit, t - 1, 0]
                backward[source, t] += longer
                counts[i] += mass * onward + forward[source, t] * longer
                long[i] = (long[i] + onward) * tails[unit, t - 1]
    return ends / total, counts


@njit(cache=True, nogil=True)
def best_path(table: Floats, arcs: Arcs, nodes: int, finals: Ints, final_weights: Floats) -> Ints:
    """(steps, 3): the arc, its first frame and its end frame."""
    frames, lengths = table.shape[0], table.shape[2] - 1
    scores = np.full((nodes, frames + 1), _IMPOSSIBLE)
    scores[0, 0] = 0.0
    came_by = np.full((nodes, frames + 1, 2), -1, np.int32)
    long, long_start = np.full(len(arcs), _IMPOSSIBLE), np.zeros(len(arcs), np.int32)
    for t in range(frames + 1):
        for i in range(len(arcs) if t else 0):
            each = arcs[i]
            if each.unit < 0:
                continue
            long[i] += table[t - 1, each.unit, lengths]
            best, start = long[i], long_start[i]
            for k in range(min(t, lengths)):
                score = scores[each.source, t - 1 - k] + table[t - 1, each.unit, k]
                if score > best:
                    best, start = score, t - 1 - k
                if k == lengths - 1 and score > long[i]:
                    long[i], long_start[i] = score, t - lengths
            if best + each.weight > scores[each.target, t]:
                scores[each.target, t] = best + each.weight
                came_by[each.target, t, 0], came_by[each.target, t, 1] = i, start
        for i in range(len(arcs)):
            each = arcs[i]
            if each.unit < 0 and scores[each.source, t] + each.weight > scores[each.target, t]:
                scores[each.target, t] = scores[each.source, t] + each.weight
                came_by[each.target, t, 0], came_by[each.target, t, 1] = i, t

    node, t, steps = finals[np.argmax(scores[finals, -1] + final_weights)], frames, []
    while came_by[node, t, 0] >= 0:
        i, start = came_by[node, t]
        steps.append((np.int64(i), np.int64(start), np.int64(t)))
        node, t = arcs[i].source, start
    return np.array(steps[::-1]).reshape(-1, 3)
