"""Follows the reader through a text: a beam-pruned semi-Markov Viterbi search with no end.

Memory is bounded: only tokens near the best one are searched, and old history is forgotten.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from accentor.acoustic.units import MAX_FRAMES, ONWARD
from accentor.arrays import Floats, Ints
from accentor.audio.grid import TAIL_FRAMES
from accentor.lanes import highest, load, place, store
from accentor.lattice.arcs import Arcs
from accentor.lattice.text_graph import TextGraph

REACH = 60
"""Words that a reader may skip, or go back, within the search. Further is a `restart`."""
JUMP = -1
"""In a path, in place of an arc: the reader skipped or went back."""

# Log weights: of doing it at all, and for each word passed over.
_SKIP, _SKIP_WORD = -5.5, -0.25
_GO_BACK, _GO_BACK_WORD = -9.0, -0.2
_STOP_EARLY = -5.0
_ABOUT = 3  # tokens on either side of a restart, at which it may as well begin
_BEAM = 25.0
# How far inside the beam a path must be. Every jump wakes a word, and edits lead anywhere.
_JUMP_MARGIN, _EDIT_MARGIN = 3.5, 10.0
_EDIT = -0.7  # an arc that weighs less is an edit
_DEAD = -1e30
_FEWEST_LINKS = 32_768  # rows to have room for
_OLDEST = MAX_FRAMES - 1
_PREVIOUS, _ARC, _END = range(3)  # the columns of a link
_FRAME, _LINKS, _TOKEN, _BEST_NODE = range(4)  # the counters


_Graph = tuple[Arcs, Ints, Ints, int]  # a text's arcs, first arcs, gaps and entry offset


class _State(NamedTuple):
    scores: Floats
    """(nodes, MAX_FRAMES): the best path that reached a node 0, 1, … frames ago."""
    histories: Ints
    """(nodes, MAX_FRAMES): that path's last link."""
    last_alive: Ints
    """(nodes,): the last frame at which a path reached the node or was on one of its arcs."""
    long_scores: Floats
    """(arcs,): the best path that has been on an arc for `MAX_FRAMES` or more."""
    long_histories: Ints
    offers: Floats
    """(nodes,): the best path into each node at this frame."""
    offered: Ints
    """(nodes, 2): that path's last link, and its arc into the node."""
    counters: Ints


@njit(inline="always")
def _floor_for(arc: np.void, floor: float) -> float:
    return floor + _EDIT_MARGIN * (arc["weight"] < _EDIT)


@njit(cache=True, nogil=True, fastmath=True)
def _emit(
    row: Floats, arcs: Arcs, first_arcs: Ints, low: int, high: int, beam: float, state: _State
) -> float:
    """Offer every segment that ends at this frame, and age the nodes. Gives the beam's floor."""
    scores, histories, last_alive, long_scores, long_histories, offers, offered, counters = state
    frame, floor = counters[_FRAME], _DEAD
    best_unit = load(row, (0, 0), MAX_FRAMES)
    for other in range(1, len(row)):
        best_unit = max(best_unit, load(row, (other, 0), MAX_FRAMES))
    # Begin where the best path was, so that the floor is high from the first.
    middle = max(counters[_BEST_NODE] - 4, low)
    for step in range(high - low):
        node = np.uint32(middle + step - (high - low) * (middle + step >= high))
        if last_alive[node] < frame - MAX_FRAMES:
            continue
        reached = load(scores, (node, 0), MAX_FRAMES)
        at_best = highest(reached + best_unit)
        oldest, oldest_link, lasting = scores[node, _OLDEST], histories[node, _OLDEST], False
        for i in range(np.uint32(first_arcs[node]), np.uint32(first_arcs[node + 1])):
            least, weight = _floor_for(arcs[i], floor), arcs[i].weight
            if arcs[i].unit < 0 or (at_best + weight < least and long_scores[i] == _DEAD):
                continue
            unit, target = np.uint16(arcs[i].unit), np.uint32(arcs[i].target)
            by_length = reached + load(row, (unit, 0), MAX_FRAMES)
            short, long = highest(by_length), long_scores[i] + row[unit, ONWARD]
            score, long_link = max(short, long) + weight, long_histories[i]
            if score > max(offers[target], least):
                short_link = histories[node, place(by_length, short) % np.uint64(MAX_FRAMES)]
                offered[target, _PREVIOUS] = short_link if short > long else long_link
                offers[target], offered[target, _ARC] = score, i
                floor = max(floor, score - beam)
            grown = oldest + row[unit, _OLDEST]
            long_histories[i], long = oldest_link if grown > long else long_link, max(grown, long)
            lasts = long + weight > max(least, _DEAD / 2)
            long_scores[i], lasting = long if lasts else _DEAD, lasting | lasts
        last_alive[node] = max(last_alive[node], frame - _OLDEST if lasting else -MAX_FRAMES * 2)
        store(scores, (node, 1), load(scores, (node, 0), _OLDEST))
        store(histories, (node, 1), load(histories, (node, 0), _OLDEST))
        scores[node, 0] = _DEAD
    return floor


@njit(cache=True, nogil=True)
def _settle(
    arcs: Arcs, first_arcs: Ints, low: int, high: int, floor: float, state: _State, links: Ints
) -> None:
    """Accept the offers in the beam, and pass them along the arcs that take no time."""
    scores, histories, last_alive, _, _, offers, offered, counters = state
    for node in range(low, high):
        score, offers[node] = offers[node], _DEAD
        if score < floor or score <= scores[node, 0]:
            continue
        link = counters[_LINKS]
        counters[_LINKS] += 1
        links[link, _PREVIOUS], links[link, _ARC] = offered[node, _PREVIOUS], offered[node, _ARC]
        links[link, _END] = last_alive[node] = counters[_FRAME]
        scores[node, 0], histories[node, 0] = score, link
        if score > scores[counters[_BEST_NODE], 0]:
            counters[_BEST_NODE] = node
        for i in range(first_arcs[node], first_arcs[node + 1]):
            target, onward = arcs[i].target, score + arcs[i].weight
            if arcs[i].unit >= 0 or target >= high:
                continue
            if onward > max(offers[target], _floor_for(arcs[i], floor)):
                offers[target], offered[target, _PREVIOUS], offered[target, _ARC] = onward, link, i


@njit(cache=True, nogil=True)
def _jump(
    gaps: Ints, entry_offset: int, first: int, last: int, floor: float, state: _State
) -> None:
    """Offer each token's entry the path from its own gap, or the best from any other."""
    scores, histories, _, _, _, offers, offered, _ = state
    floor += _JUMP_MARGIN
    score, link = _DEAD, -1
    for token in range(first, last):
        gap, entry = gaps[token], gaps[token] + entry_offset
        offers[entry], offered[entry, _PREVIOUS] = scores[gap, 0], histories[gap, 0]
        if score + _SKIP > max(offers[entry], floor):
            offers[entry], offered[entry, _PREVIOUS] = score + _SKIP, link
        score += _SKIP_WORD
        if scores[gap, 0] > score:
            score, link = scores[gap, 0], histories[gap, 0]
    score = _DEAD
    for token in range(last - 1, first - 1, -1):
        gap, entry = gaps[token], gaps[token] + entry_offset
        if score + _GO_BACK > max(offers[entry], floor):
            offers[entry], offered[entry, _PREVIOUS] = score + _GO_BACK, link
        score += _GO_BACK_WORD
        if scores[gap, 0] > score:
            score, link = scores[gap, 0], histories[gap, 0]


@njit(cache=True, nogil=True)
def _window(gaps: Ints, token: int) -> tuple[int, int]:
    return max(token - REACH, 0), min(token + REACH + 1, len(gaps) - 1)


@njit(cache=True, nogil=True)
def _clear(first_arcs: Ints, low: int, high: int, state: _State) -> None:
    if low < high:
        state.scores[low:high] = state.offers[low:high] = _DEAD
        state.long_scores[first_arcs[low] : first_arcs[high]] = _DEAD


@njit(cache=True, nogil=True)
def _advance(
    table: Floats, graph: _Graph, beam: float, state: _State, links: Ints, move: bool
) -> int:
    """Search frames until `links` may fill up; give how many were searched.

    The tokens searched `move` with the best path, or stay.
    """
    arcs, first_arcs, gaps, entry = graph
    for t in range(len(table) + 1):
        first, last = _window(gaps, state.counters[_TOKEN])
        low, high = gaps[first], gaps[last]
        if state.counters[_LINKS] + 2 * (high - low) > len(links):
            return max(t - 1, 0)
        if t:
            state.counters[_FRAME] += 1
            floor = _emit(table[t - 1], arcs, first_arcs, low, high, beam, state)
        elif state.counters[_LINKS] == 0:
            state.offers[state.counters[_BEST_NODE]], floor = 0.0, -beam
        else:
            continue
        _settle(arcs, first_arcs, low, high, floor, state, links)
        _jump(gaps, entry, first, last, floor, state)
        _settle(arcs, first_arcs, low, high, floor, state, links)
        if move:
            best = state.counters[_BEST_NODE]
            state.counters[_TOKEN] = np.searchsorted(gaps, best, side="right") - 1
            first, last = _window(gaps, state.counters[_TOKEN])
            _clear(first_arcs, low, gaps[first], state)
            _clear(first_arcs, gaps[last], high, state)
    return len(table)


@njit(cache=True, nogil=True)
def _lead(graph: _Graph, token: int, state: _State) -> float:
    arcs, first_arcs, gaps, entry = graph
    inside = _DEAD
    for each in arcs[first_arcs[gaps[token] + entry] : first_arcs[gaps[token + 1]]]:
        # A node from which no time need pass before the word's end is as good as outside it.
        if each.unit >= 0 and each.target > each.source:
            inside = max(inside, state.scores[each.source, 0])
    return state.scores[state.counters[_BEST_NODE], 0] - inside


@njit(cache=True, nogil=True)
def _collect(first_arcs: Ints, low: int, high: int, since: int, state: _State, links: Ints) -> None:
    """Keep only the links, from frame `since` on, of paths that are still alive."""
    used = state.counters[_LINKS]
    scores, histories = state.scores[low:high].ravel(), state.histories[low:high].ravel()
    long_scores = state.long_scores[first_arcs[low] : first_arcs[high]]
    long_histories = state.long_histories[first_arcs[low] : first_arcs[high]]
    kept = np.zeros(used, np.bool_)
    kept[histories[scores > _DEAD / 2]] = True
    kept[long_histories[long_scores > _DEAD / 2]] = True
    for link in range(used - 1, -1, -1):
        if links[link, _END] < since:
            links[link, _PREVIOUS] = -1
        if kept[link] and links[link, _PREVIOUS] >= 0:
            kept[links[link, _PREVIOUS]] = True
    places = np.cumsum(kept) - 1
    for old in np.flatnonzero(kept):
        previous = links[old, _PREVIOUS]
        links[places[old]] = links[old]
        links[places[old], _PREVIOUS] = places[previous] if previous >= 0 else -1
    for k in np.flatnonzero(scores > _DEAD / 2):
        histories[k] = places[histories[k]]
    for k in np.flatnonzero(long_scores > _DEAD / 2):
        long_histories[k] = places[long_histories[k]]
    state.counters[_LINKS] = kept.sum()


@njit(cache=True, nogil=True)
def _trace(links: Ints, link: int, since: int) -> Ints:
    steps = []
    while links[link, _PREVIOUS] >= 0 and links[link, _END] >= since:
        previous = links[link, _PREVIOUS]
        steps.append((links[link, _ARC], links[previous, _END], links[link, _END]))
        link = previous
    return np.array(steps[::-1]).reshape(-1, 3)


class Tracker:
    def __init__(self, graph: TextGraph, beam: float = _BEAM) -> None:
        self._graph, self._beam = graph, beam
        nodes, arcs = graph.gaps[-1], len(graph.arcs)
        self._state = _State(
            np.full((nodes, MAX_FRAMES), _DEAD),
            np.zeros((nodes, MAX_FRAMES), np.int32),
            np.full(nodes, -2 * MAX_FRAMES, np.int32),
            np.full(arcs, _DEAD),
            np.zeros(arcs, np.int32),
            np.full(nodes, _DEAD),
            np.full((nodes, 2), JUMP, np.int32),
            np.zeros(4, np.int64),
        )
        self._arrays: _Graph = graph.arcs, graph.first_arcs, graph.gaps, graph.entry_offset
        self._links = np.empty((_FEWEST_LINKS, 3), np.int32)
        self._before_tail: list[tuple[np.ndarray, np.ndarray]] = []  # views, and what they held

    @property
    def token(self) -> int:
        """Where the best path is."""
        return int(self._state.counters[_TOKEN])

    def advance(self, table: Floats, remember_from: int, redone: int = 0) -> None:
        """Search more frames, of which the first may be the last call's tail, `redone`.

        `path` will not be asked for any frame before `remember_from`.
        """
        state = self._state
        for view, held in self._before_tail if redone else ():
            view[:] = held
        sure, tail = table[:-TAIL_FRAMES], table[-TAIL_FRAMES:]
        search = self._arrays, self._beam, state
        while len(sure := sure[_advance(sure, *search, self._links, True) :]):
            self._forget(remember_from)
        if state.counters[_LINKS] + self._tail_room() > len(self._links):
            self._forget(remember_from)  # now, since it renumbers what is about to be saved
        nodes = slice(*self._nodes())
        arcs = slice(self._graph.first_arcs[nodes.start], self._graph.first_arcs[nodes.stop])
        views = [each[nodes] for each in (state.scores, state.histories, state.last_alive)]
        views += [state.long_scores[arcs], state.long_histories[arcs], state.counters]
        self._before_tail = [(view, view.copy()) for view in views]
        _advance(tail, *search, self._links, False)

    def restart(self, token: int, frame: int) -> None:
        """Drop every path. The next frames follow `frame`, from about `token`."""
        _clear(self._graph.first_arcs, *self._nodes(), self._state)
        self._forget(frame)
        self._state.counters[:] = frame, 0, token, self._graph.gaps[token]
        starts = self._graph.gaps[:-1][max(token - _ABOUT, 0) : token + _ABOUT + 1]
        self._state.offers[starts], self._state.offered[starts] = 0.0, JUMP
        self._before_tail = []

    def _tail_room(self) -> int:
        low, high = self._nodes()
        return 2 * (high - low) * (TAIL_FRAMES + 1)

    def _forget(self, before: int) -> None:
        """Make room for more history, or give back what a hard stretch needed."""
        _collect(self._graph.first_arcs, *self._nodes(), before, self._state, self._links)
        kept = self._links[: self._state.counters[_LINKS]]
        rows = max(len(kept) + self._tail_room(), _FEWEST_LINKS // 2)
        if not 1.5 * rows <= len(self._links) <= 4 * rows:  # seldom, or the heap would fragment
            self._links = np.empty((2 * rows, 3), np.int32)
            self._links[: len(kept)] = kept

    def path(self, since: int, ended: bool = False) -> Ints:
        """The best path from frame `since`, as (steps, 3): arc, first frame, end frame.

        Once the audio has `ended`, the path must end between words, and best at the text's end.
        """
        scores, gaps = self._state.scores[:, 0], self._graph.gaps
        node = self._state.counters[_BEST_NODE]
        if ended:
            ends = scores[gaps[:-1]] + _STOP_EARLY * (gaps[:-1] < gaps[-2])
            node = gaps[ends.argmax()] if ends.max() > _DEAD / 2 else node
        return _trace(self._links, self._state.histories[node, 0], since)

    def lead_over(self, token: int) -> float:
        """How far the best path is ahead of the best that is still inside `token`, as a log."""
        return _lead(self._arrays, token, self._state)

    def _nodes(self) -> tuple[int, int]:
        first, last = _window(self._graph.gaps, self._state.counters[_TOKEN])
        return self._graph.gaps[first], self._graph.gaps[last]
