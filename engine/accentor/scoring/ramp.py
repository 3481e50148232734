"""The clamped straight line by which evidence bounds a score."""


def ramp(x: float, between: tuple[float, float], values: tuple[float, float]) -> float:
    """Moves from one of `values` to the other as `x` crosses `between`."""
    share = min(max((x - between[0]) / (between[1] - between[0]), 0), 1)
    return values[0] + share * (values[1] - values[0])
