"""Search kernels over graphones: a graphone is one letter and the zero to two phones it spells.

Costs are negative natural logarithms of probabilities.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from accentor.arrays import Floats, Ints

BOUNDARY = 0
"""The letter, and the graphone, at either end of a word."""
NO_PHONE = -1
ANY_GRAPHONE = -1
COST_UNIT = 0.1
"""Stored costs are whole multiples of this, in nats."""
_ROOT = 0
_UNSEEN_COST = 200
"""In `COST_UNIT`s, for each phone that a letter was never seen to spell."""


class Graphones(NamedTuple):
    first: Ints
    """(letters + 1,) Letter `l` owns graphones `first[l]` up to `first[l + 1]`."""
    phones: Ints
    """(graphones, 2) Padded with `NO_PHONE`."""
    cost: Ints
    """(graphones,) Of each given its letter, in `COST_UNIT`s."""


class NGram(NamedTuple):
    """A back-off n-gram model of graphones as an automaton. State 0 has no history."""

    first_arc: Ints
    """(states + 1,) A state's arcs are sorted by graphone."""
    backoff_state: Ints
    """(states,)"""
    backoff_cost: Ints
    """(states,) In `COST_UNIT`s."""
    arc_graphone: Ints
    """(arcs,)"""
    arc_cost: Ints
    """(arcs,) In `COST_UNIT`s."""
    arc_target: Ints
    """(arcs,)"""


@njit(cache=True, nogil=True)
def align(graphones: Graphones, letters: Ints, phones: Ints) -> tuple[Ints, Ints]:
    """The cheapest way for the letters to spell the phones. There always is one.

    Returns, for each letter, how many phones it spells and its graphone (`ANY_GRAPHONE` if that
    pairing is not in the inventory). Whole-number costs make ties, as in "ll", break one way.
    """
    rows, columns = len(letters) + 1, len(phones) + 1
    longest = max(2, -(-len(phones) // len(letters)) + 2)
    cost = np.full((rows, columns), 1 << 30)
    size = np.zeros((rows, columns), np.int64)
    used = np.zeros((rows, columns), np.int64)
    cost[0, 0] = 0
    for i, letter in enumerate(letters):
        for j in range(columns):
            for n in range(min(longest, columns - 1 - j) + 1):
                one = phones[j] if n > 0 else NO_PHONE
                two = phones[j + 1] if n > 1 else NO_PHONE
                step, graphone = _UNSEEN_COST * max(n, 1), ANY_GRAPHONE
                if n <= 2:
                    for g in range(graphones.first[letter], graphones.first[letter + 1]):
                        if graphones.phones[g, 0] == one and graphones.phones[g, 1] == two:
                            step, graphone = graphones.cost[g], g
                            break
                if cost[i, j] + step <= cost[i + 1, j + n]:
                    cost[i + 1, j + n] = cost[i, j] + step
                    size[i + 1, j + n], used[i + 1, j + n] = n, graphone
    sizes, path = np.empty(rows - 1, np.int64), np.empty(rows - 1, np.int64)
    j = columns - 1
    for i in range(rows - 1, 0, -1):
        sizes[i - 1], path[i - 1] = size[i, j], used[i, j]
        j -= size[i, j]
    return sizes, path


@njit(cache=True, nogil=True, inline="always")
def _first_arc_from(model: NGram, state: int, graphone: int) -> int:
    low, high = model.first_arc[state], model.first_arc[state + 1]
    while low < high:
        middle = (low + high) >> 1
        if model.arc_graphone[middle] < graphone:
            low = middle + 1
        else:
            high = middle
    return low


@njit(cache=True, nogil=True)
def search(
    graphones: Graphones,
    model: NGram,
    letters: Ints,
    expected: Ints,
    change_cost: Ints,
    full_form: Ints,
    width: int,
    margin: int,
) -> tuple[Ints, Ints, Floats]:
    """Beam search for a word's likeliest pronunciations, from its last letter to its first.

    A letter `i` pays `change_cost[i]` for any graphone but `expected[i]`. The beam holds `width`
    paths within `margin` of the best; all three costs are in `COST_UNIT`s. Paths whose phones
    have the same `full_form` count as one pronunciation.

    Returns phones (n, 2 × letters), their counts (n,) and probabilities (n,), likeliest first.
    """
    steps = len(letters) + 1
    parent = np.empty((steps, width), np.int64)
    taken = np.empty((steps, width), np.int64)
    cost = np.zeros((steps + 1, width), np.int64)
    state = np.empty((steps + 1, width), np.int64)
    sound = np.zeros((steps + 1, width), np.int64)  # a hash of the phones so far
    seen_by = np.full(len(graphones.cost), -1)
    state[0, 0] = model.arc_target[BOUNDARY]
    alive = 1
    for step in range(steps):
        place, now = steps - 2 - step, step + 1
        letter = letters[place] if place >= 0 else BOUNDARY
        low, high = graphones.first[letter], graphones.first[letter + 1]
        count, cutoff = 0, 1 << 30
        for path in range(alive):
            at, so_far, visit = state[step, path], cost[step, path], step * width + path
            while so_far < cutoff:
                arc = _first_arc_from(model, at, low) - 1
                while arc + 1 < model.first_arc[at + 1] and model.arc_graphone[arc + 1] < high:
                    arc += 1
                    graphone = model.arc_graphone[arc]
                    if seen_by[graphone] == visit:  # a longer history has priced it
                        continue
                    seen_by[graphone] = visit
                    total = so_far + model.arc_cost[arc]
                    if place >= 0 and graphone != expected[place]:
                        total += change_cost[place]
                    if total >= cutoff:
                        continue
                    hashed = sound[step, path]
                    for side in (1, 0):
                        if graphones.phones[graphone, side] != NO_PHONE:
                            phone = full_form[graphones.phones[graphone, side]]
                            hashed = (hashed * 1_000_003 + phone + 1) & 0x7FF_FFFF_FFFF
                    slot = min(count, width - 1)
                    count = slot + 1
                    while slot > 0 and cost[now, slot - 1] > total:
                        cost[now, slot] = cost[now, slot - 1]
                        state[now, slot] = state[now, slot - 1]
                        sound[now, slot] = sound[now, slot - 1]
                        parent[step, slot] = parent[step, slot - 1]
                        taken[step, slot] = taken[step, slot - 1]
                        slot -= 1
                    cost[now, slot], state[now, slot] = total, model.arc_target[arc]
                    sound[now, slot], parent[step, slot], taken[step, slot] = hashed, path, graphone
                    cutoff = cost[now, 0] + margin
                    if count == width:
                        cutoff = min(cutoff, cost[now, width - 1])
                if at == _ROOT:
                    break
                so_far += model.backoff_cost[at]
                at = model.backoff_state[at]
        alive = count

    phones = np.empty((alive, 2 * len(letters)), np.int64)
    lengths = np.zeros(alive, np.int64)
    mass = np.zeros(alive)
    for path in range(alive):
        twin = 0
        while sound[steps, twin] != sound[steps, path]:
            twin += 1
        mass[twin] += np.exp(COST_UNIT * (cost[steps, 0] - cost[steps, path]))
        slot = path
        for step in range(steps - 1, -1, -1):
            for side in (0, 1):
                if graphones.phones[taken[step, slot], side] != NO_PHONE:
                    phones[path, lengths[path]] = graphones.phones[taken[step, slot], side]
                    lengths[path] += 1
            slot = parent[step, slot]
    mass[lengths == 0] = 0
    order = np.argsort(-mass, kind="mergesort")[: np.count_nonzero(mass)]
    return phones[order], lengths[order], mass[order] / mass.sum()
