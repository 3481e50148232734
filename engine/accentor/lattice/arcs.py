"""Arcs, the one currency of the searches."""

from collections.abc import Iterable

import numpy as np

CANONICAL, BY_RULE, OTHER, LEXICAL = range(4)
"""An arc's `kind`: how taking it changes the verdict on a word."""

KEEP, SUBSTITUTE, DELETE, INSERT, ENTER, LEAVE, PASS, ADDED, FILLER = range(9)
"""An arc's `effect`. What natives do counts as `KEEP`; `ADDED` and `FILLER` lie between words."""

NO_RULE = NO_SLOT = NO_WORD = -1

ARC = np.dtype(
    [
        ("source", np.int32),
        ("target", np.int32),
        ("weight", np.float32),  # log
        ("owner", np.int32),  # the pronunciation in a word's graph; the spoken word in a text's
        ("unit", np.int16),
        ("slot", np.int16),  # the canonical phone it stands for; an insertion, the one it precedes
        ("kind", np.int8),
        ("effect", np.int8),
        ("rule", np.int16),
    ]
)
"""Arcs are sorted by source, and one that takes no time leads to a higher node."""
# numpy joins and reorders records field by field, which is far slower.
_BYTES = np.dtype((np.void, ARC.itemsize))

Arcs = np.ndarray
"""(arcs,) of `ARC`."""
Arc = tuple[int, int, float, int, int, int, int, int, int]


def arc(
    source: int,
    target: int,
    unit: int,
    weight: float = 0.0,
    effect: int = PASS,
    kind: int = CANONICAL,
    slot: int = NO_SLOT,
    owner: int = NO_WORD,
    rule: int = NO_RULE,
) -> Arc:
    return source, target, weight, owner, unit, slot, kind, effect, rule


def sorted_arcs(arcs: list[Arc]) -> Arcs:
    return by_source(np.array(arcs, ARC))


def joined(pieces: Iterable[Arcs]) -> Arcs:
    return np.concatenate([each.view(_BYTES) for each in pieces]).view(ARC)


def by_source(arcs: Arcs) -> Arcs:
    return arcs.view(_BYTES)[arcs["source"].argsort(kind="stable")].view(ARC)
