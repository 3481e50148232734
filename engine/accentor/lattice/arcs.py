"""Arcs, the one currency of the searches."""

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
    return np.array(sorted(arcs, key=lambda each: each[0]), ARC)
