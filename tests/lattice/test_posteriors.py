"""The sum-product against a list of every path."""

from collections import defaultdict

import numpy as np
import pytest

from accentor.acoustic.units import MAX_FRAMES, NOTHING
from accentor.lattice import arcs as a
from accentor.lattice.sum_product import best_path, posteriors
from accentor.lattice.word_graph import WordGraph
from accentor.lattice.word_posterior import (
    ACCENT,
    LEXICAL_ERROR,
    OTHER_ERROR,
    RIGHT,
    TYPE_PRIORS,
    word_posterior,
)

SILENCE = 3


def random_table(rng, frames):
    table = rng.normal(-1, 1, (frames, 4, MAX_FRAMES + 1))
    table[..., :-1] -= np.arange(MAX_FRAMES)  # so that no length is far likelier than another
    return table.astype(np.float32)


def segment_score(table, unit, start, end):
    head = min(end - start, MAX_FRAMES)
    return (
        table[start + head - 1, unit, head - 1] + table[start + head : end, unit, MAX_FRAMES].sum()
    )


def paths(table, arcs, node, frame, goal):
    """Each way on to `goal` at the last frame: its log score, and its (arc, start, end) steps."""
    if node == goal and frame == len(table):
        yield 0.0, []
    for index in np.flatnonzero(arcs["source"] == node):
        each = arcs[index]
        for end in [frame] if each["unit"] == NOTHING else range(frame + 1, len(table) + 1):
            own = each["weight"] + (
                segment_score(table, each["unit"], frame, end) if end > frame else 0
            )
            for score, steps in paths(table, arcs, each["target"], end, goal):
                yield own + score, [(index, frame, end), *steps]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("frames", "loops"), [(5, True), (2 * MAX_FRAMES + 5, False)])
def test_any_graph(seed, frames, loops):
    """The long ones need the table's tail, and with loops would have too many paths to list."""
    rng = np.random.default_rng(seed)
    arcs = [a.arc(node, node + 1, rng.integers(3), rng.normal()) for node in range(3)]
    for _ in range(5):
        source, target = sorted(rng.choice(4, size=2, replace=loops))
        arcs.append(a.arc(source, target, rng.integers(-int(source < target), 4), rng.normal() - 1))
    arcs, table = a.sorted_arcs(arcs), random_table(rng, frames)
    finals, weights = np.array([2, 3]), rng.normal(size=2)
    listed = [
        (s + weights[k], k, steps)
        for k in range(2)
        for s, steps in paths(table, arcs, 0, 0, finals[k])
    ]
    total = sum(np.exp(score) for score, _, _ in listed)
    ends, counts = np.zeros(2), np.zeros(len(arcs))
    for score, final, steps in listed:
        ends[final] += np.exp(score) / total
        np.add.at(counts, [index for index, _, _ in steps], np.exp(score) / total)

    ours = posteriors(table, arcs, 4, finals, weights)
    np.testing.assert_allclose(ours[0], ends, atol=1e-5)
    np.testing.assert_allclose(ours[1], counts, atol=1e-5)
    assert best_path(table, arcs, 4, finals, weights).tolist() == [list(s) for s in max(listed)[2]]


def type_of(kinds):
    if a.LEXICAL in kinds:
        return LEXICAL_ERROR
    rules = kinds.count(a.BY_RULE)
    return OTHER_ERROR if a.OTHER in kinds or rules > 2 else ACCENT if rules else RIGHT


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("before", "after"), [(SILENCE, SILENCE), (1, 2)])
def test_equation_3_by_type_of_error(seed, before, after):
    rng = np.random.default_rng(seed)
    word = [a.arc(0, 1, NOTHING), a.arc(0, 5, NOTHING, -1, kind=a.LEXICAL), a.arc(4, 7, NOTHING)]
    word += [a.arc(5, 6, 2), a.arc(6, 7, 0), a.arc(2, 3, NOTHING, -2, kind=a.BY_RULE)]
    for node in (1, 2, 3):
        word += [
            a.arc(node, node + 1, node - 1),
            a.arc(node, node + 1, node % 3, -1, kind=a.BY_RULE),
        ]
    word += [a.arc(3, 4, 1, -3, kind=a.OTHER)]
    word, table = a.sorted_arcs(word), random_table(rng, 6)

    def routes(node):
        if node == 7:
            yield []
        for each in word[word["source"] == node]:
            yield from ([each, *rest] for rest in routes(each["target"]))

    prior_mass, likelihood = defaultdict(float), defaultdict(float)
    for route in routes(0):
        error_type = type_of([each["kind"] for each in route])
        prior = np.exp(sum(each["weight"] for each in route))
        prior_mass[error_type] += prior
        for lead, trail in np.ndindex(2, 2):
            units = [before] * (before != SILENCE) + [SILENCE] * lead
            units += [each["unit"] for each in route if each["unit"] != NOTHING]
            units += [SILENCE] * trail + [after] * (after != SILENCE)
            chain = a.sorted_arcs([a.arc(k, k + 1, unit) for k, unit in enumerate(units)])
            scores = [score for score, _ in paths(table, chain, 0, 0, len(units))]
            likelihood[error_type] += prior * np.exp(scores).sum()
    expected = np.array([TYPE_PRIORS[k] * likelihood[k] / prior_mass[k] for k in range(4)])

    found = word_posterior(WordGraph(word, 7), table, before, after, SILENCE)
    np.testing.assert_allclose(found.types, expected / expected.sum(), rtol=1e-4)
