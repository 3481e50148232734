"""Semi-Markov sum-product and Viterbi over a graph, for a stretch of frames.

Paths run from node 0 before the first frame to one of `finals` after the last. `table` is as
`SegmentScorer` gives it.
"""

import numpy as np
from numba import njit

from accentor.acoustic.units import MAX_FRAMES, ONWARD
from accentor.arrays import Floats, Ints
from accentor.lanes import exp, load, store, total
from accentor.lattice.arcs import Arcs

_IMPOSSIBLE = -1e30
_LONGEST = np.eye(MAX_FRAMES)[-1].copy()


@njit(inline="always")
def _ends(arc: np.void) -> tuple[np.uint32, np.uint32, np.uint16]:
    """Its source, target and unit. Indices with no sign need no test for one."""
    return np.uint32(arc["source"]), np.uint32(arc["target"]), np.uint16(arc["unit"])


@njit(cache=True, nogil=True, fastmath=True)
def _likelihoods(table: Floats, arcs: Arcs) -> tuple[Floats, Floats]:
    """exp(table) for the units in use, as (frames, units, MAX_FRAMES); and of its last column.

    Each frame's best score is taken out of all paths alike, which keeps the products in range.
    """
    frames, units = table.shape[:2]
    used = np.zeros(units, np.bool_)
    for each in arcs:
        if each.unit >= 0:
            used[each.unit] = True
    segments, tails = np.empty((frames, units, MAX_FRAMES)), np.empty((frames, units))
    offsets = np.zeros(frames + MAX_FRAMES)  # by the frames that are left
    for t in range(frames):
        left, best = frames - t, table[t, :, ONWARD].max()
        offsets[left - 1] = offsets[left] + best
        taken = load(offsets, (left,), MAX_FRAMES) - offsets[left - 1]
        for unit in range(units):
            if used[unit]:
                tails[t, unit] = np.exp(np.float64(table[t, unit, ONWARD]) - best)
                scores = taken + load(table, (t, unit, 0), MAX_FRAMES)
                store(segments, (t, unit, 0), exp(scores, 6, 10))
    return segments, tails


@njit(cache=True, nogil=True, fastmath=True)
def posteriors(
    table: Floats, arcs: Arcs, nodes: int, finals: Ints, final_weights: Floats
) -> tuple[Floats, Floats]:
    """The posterior of each final node, and the expected count of each arc."""
    frames, longest = len(table), MAX_FRAMES - 1
    segments, tails = _likelihoods(table, arcs)
    weights = np.array([np.exp(np.float64(each.weight)) for each in arcs])
    timed = np.array([np.uint32(i) for i in range(len(arcs)) if arcs[i].unit >= 0])
    instant = np.array([np.uint32(i) for i in range(len(arcs)) if arcs[i].unit < 0])

    # A column is the mass with that many frames left, so segments' starts lie as their lengths do.
    forward = np.zeros((nodes, frames + MAX_FRAMES))
    forward[0, frames] = 1.0
    long = np.zeros(len(arcs))  # the mass in segments that have reached the table's length
    for t in range(frames + 1):
        left, last = np.uint64(frames - t), np.uint64(max(t - 1, 0))
        for i in timed if t else timed[:0]:
            source, target, unit = _ends(arcs[i])
            starts = load(forward, (source, frames - t + 1), MAX_FRAMES)
            mass = total(starts * load(segments, (last, unit, 0), MAX_FRAMES))
            longer = long[i] * tails[last, unit]
            forward[target, left] += weights[i] * (mass + longer)
            oldest = forward[source, left + np.uint64(MAX_FRAMES)]
            long[i] = longer + oldest * segments[last, unit, longest]
        for i in instant:
            source, target, _ = _ends(arcs[i])
            forward[target, left] += weights[i] * forward[source, left]

    backward = np.zeros_like(forward)
    ends = forward[finals, 0] * np.exp(final_weights)
    whole = max(ends.sum(), 1e-300)
    backward[finals, 0] = np.exp(final_weights) / whole
    counts = np.zeros(len(arcs))
    long[:] = 0.0
    for t in range(frames, -1, -1):
        left, last = np.uint64(frames - t), np.uint64(max(t - 1, 0))
        for i in instant[::-1]:
            source, target, _ = _ends(arcs[i])
            onward = weights[i] * backward[target, left]
            backward[source, left] += onward
            counts[i] += forward[source, left] * onward
        for i in timed if t else timed[:0]:
            source, target, unit = _ends(arcs[i])
            onward, starts = weights[i] * backward[target, left], (source, frames - t + 1)
            masses = load(segments, (last, unit, 0), MAX_FRAMES) * onward
            masses = masses + load(_LONGEST, (0,), MAX_FRAMES) * (
                long[i] * segments[last, unit, longest]
            )
            store(backward, starts, load(backward, starts, MAX_FRAMES) + masses)
            counts[i] += total(load(forward, starts, MAX_FRAMES) * masses)
            long[i] = (long[i] + onward) * tails[last, unit]
    return ends / whole, counts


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
