"""Work is left to gather: a block costs half as much to encode in a batch of eight as alone."""

FULL_ENOUGH = 8
_SECONDS_A_STREAM = 0.001
_MAX_SECONDS = 0.04


def gather_seconds(streams: int) -> float:
    """Next to nothing on a quiet worker, which has CPU to spare and nothing to batch."""
    return min(streams * _SECONDS_A_STREAM, _MAX_SECONDS)
