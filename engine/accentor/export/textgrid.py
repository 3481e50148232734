"""A result as a Praat TextGrid, in the long text format."""

from collections.abc import Iterable, Iterator

from accentor_protos.results import Result, Seconds

_Interval = tuple[Seconds, Seconds, str]
_SHORTEST_GRID = 0.001  # Praat refuses one of no length


def to_textgrid(result: Result) -> str:
    words = result.words
    phones = [phone for word in words for phone in word.phones]
    tiers: dict[str, list[tuple[Seconds | None, Seconds | None, str]]] = {
        "words": [(word.start, word.end, word.text) for word in words],
        "word scores": [(word.start, word.end, f"{word.score:.0f}") for word in words],
        "phones": [(phone.start, phone.end, phone.phone) for phone in phones],
        "phone scores": [(phone.start, phone.end, f"{phone.score:.0f}") for phone in phones],
        "errors": [(p.start, p.end, f"{p.heard or '-'} {p.error}") for p in phones if p.error],
        "insertions": [(each.start, each.end, each.kind) for each in result.insertions],
    }
    duration = max(result.duration, _SHORTEST_GRID)
    extent = ["xmin = 0", f"xmax = {duration:.7f}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *extent]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, labels) in enumerate(tiers.items(), 1):
        timed = [(a, b, label) for a, b, label in labels if a is not None and b is not None]
        intervals = list(_tile(timed, duration))
        body = ['class = "IntervalTier"', f'name = "{name}"', *extent]
        body.append(f"intervals: size = {len(intervals)}")
        for place, (start, end, label) in enumerate(intervals, 1):
            quoted = " ".join(label.split()).replace('"', '""')
            body += [f"intervals [{place}]:", f"    xmin = {start:.7f}", f"    xmax = {end:.7f}"]
            body.append(f'    text = "{quoted}"')
        lines += [f"    item [{number}]:", *(f"        {line}" for line in body)]
    return "\n".join(lines) + "\n"


def _tile(labels: Iterable[_Interval], duration: Seconds) -> Iterator[_Interval]:
    """A tier has no gaps, no overlaps and no interval of no length."""
    reached = 0.0
    for start, end, label in sorted(labels):
        start, end = max(start, reached), min(end, duration)
        if start < end:
            if reached < start:
                yield reached, start, ""
            yield start, end, label
            reached = end
    if reached < duration:
        yield reached, duration, ""
