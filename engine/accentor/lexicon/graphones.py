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
_OFFER_BITS = 32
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


@njit(cache=True, nogil=True)
def fingerprint(phones: Ints, full_form: Ints) -> int:
    """A hash shared by pronunciations whose phones have the same `full_form`."""
    hashed = 0
    for phone in phones:
        hashed = (hashed * 1_000_003 + full_form[phone] + 1) & 0x7FF_FFFF_FFFF
    return hashed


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
) -> tuple[Ints, Ints, Floats, Ints]:
    """Beam search for a word's likeliest pronunciations, from its last letter to its first.

    A letter `i` pays `change_cost[i]` for any graphone but `expected[i]`. The beam holds `width`
    paths within `margin` of the best; all three costs are in `COST_UNIT`s. Paths with one
    `fingerprint` count as one pronunciation.

    Returns phones (n, 2 × letters), and their counts, probabilities and fingerprints (n,),
    likeliest first.
    """
    first_arc, backoff_state, backoff_cost, arc_graphone, arc_cost, arc_target = model
    first, spelt, _ = graphones
    steps = len(letters) + 1
    parent = np.empty((steps, width), np.int64)
    taken = np.empty((steps, width), np.int64)
    cost = np.zeros(width, np.int64)
    state = np.empty(width, np.int64)
    # An offer extends a path by an arc. Its cost and number share one integer, which is all that
    # moves when the beam is kept in order.
    beam = np.empty(width, np.int64)
    offers = np.empty((width * len(spelt), 2), np.int32)
    seen_by = np.full(len(spelt), -1)
    state[0] = arc_target[BOUNDARY]
    alive = 1
    for step in range(steps):
        place = steps - 2 - step
        letter, usual, change = BOUNDARY, ANY_GRAPHONE, 0
        if place >= 0:
            letter, usual, change = letters[place], expected[place], change_cost[place]
        low, high = first[letter], first[letter + 1]
        count, offered, cutoff = 0, 0, 1 << 30
        for path in range(alive):
            at, so_far, visit = state[path], cost[path], step * width + path
            while so_far < cutoff:
                start, end = first_arc[at], first_arc[at + 1]
                above = end
                while start < above:
                    middle = (start + above) >> 1
                    if arc_graphone[middle] < low:
                        start = middle + 1
                    else:
                        above = middle
                for arc in range(start, end):
                    graphone = arc_graphone[arc]
                    if graphone >= high:
                        break
                    priced = seen_by[graphone] == visit  # by a longer history
                    seen_by[graphone] = visit
                    total = so_far + arc_cost[arc] + (graphone != usual) * change
                    if total >= cutoff or priced:
                        continue
                    offers[offered, 0], offers[offered, 1] = path, arc
                    ranked, slot = total << _OFFER_BITS | offered, min(count, width - 1)
                    count, offered = slot + 1, offered + 1
                    while slot > 0 and beam[slot - 1] > ranked:
                        beam[slot] = beam[slot - 1]
                        slot -= 1
                    beam[slot] = ranked
                    cutoff = (beam[0] >> _OFFER_BITS) + margin
                    if count == width:
                        cutoff = min(cutoff, beam[width - 1] >> _OFFER_BITS)
                if at == _ROOT:
                    break
                so_far += backoff_cost[at]
                at = backoff_state[at]
        alive = count
        for slot in range(alive):
            offer = beam[slot] & ((1 << _OFFER_BITS) - 1)
            parent[step, slot], arc = offers[offer, 0], offers[offer, 1]
            taken[step, slot], state[slot] = arc_graphone[arc], arc_target[arc]
            cost[slot] = beam[slot] >> _OFFER_BITS

    phones = np.empty((alive, 2 * len(letters)), np.int64)
    lengths = np.zeros(alive, np.int64)
    sounds = np.empty(alive, np.int64)
    mass = np.zeros(alive)
    for path in range(alive):
        slot = path
        for step in range(steps - 1, -1, -1):
            for side in range(2):
                if spelt[taken[step, slot], side] != NO_PHONE:
                    phones[path, lengths[path]] = spelt[taken[step, slot], side]
                    lengths[path] += 1
            slot = parent[step, slot]
        sounds[path], twin = fingerprint(phones[path, : lengths[path]], full_form), 0
        while sounds[twin] != sounds[path]:
            twin += 1
        if lengths[path]:
            mass[twin] += np.exp(COST_UNIT * (cost[0] - cost[path]))
    order = np.argsort(-mass, kind="mergesort")[: np.count_nonzero(mass)]
    return phones[order], lengths[order], mass[order] / mass.sum(), sounds[order]
