"""Levenshtein alignment of two pronunciations."""

from collections.abc import Sequence


def align_phones(
    expected: Sequence[object], said: Sequence[object]
) -> list[tuple[int | None, int | None]]:
    """Pairs of indices in order; None faces a phone that was added or left out."""
    shorter, head, tail = min(len(expected), len(said)), 0, 0
    while head < shorter and expected[head] == said[head]:
        head += 1
    while head + tail < shorter and expected[-1 - tail] == said[-1 - tail]:
        tail += 1
    rows, columns = len(expected) - head - tail, len(said) - head - tail

    cost = [list(range(columns + 1))]
    for i in range(rows):
        above, row = cost[i], [i + 1]
        for j in range(columns):
            differs = expected[head + i] != said[head + j]
            row.append(min(above[j] + differs, above[j + 1] + 1, row[j] + 1))
        cost.append(row)

    middle: list[tuple[int | None, int | None]] = []
    i, j = rows, columns
    while i or j:
        if i and cost[i][j] == cost[i - 1][j] + 1:
            i -= 1
            middle.append((head + i, None))
        elif j and cost[i][j] == cost[i][j - 1] + 1:
            j -= 1
            middle.append((None, head + j))
        else:
            i, j = i - 1, j - 1
            middle.append((head + i, head + j))
    return [
        *((k, k) for k in range(head)),
        *reversed(middle),
        *((head + rows + k, head + columns + k) for k in range(tail)),
    ]
