"""Pace and melody."""

from collections.abc import Sequence

import numpy as np

from accentor.arrays import Floats
from accentor.audio.grid import frame_to_seconds
from accentor_protos.results import Delivery, Word

_CONTOUR_STEP = 2  # frames
_OCTAVE_SLIP = 10.0  # semitones from the median
_FEWEST_POINTS = 15
_MONOTONE_BELOW = 2.0  # semitones between the 10th and 90th percentile


def describe_delivery(words: Sequence[Word], pitch: Floats) -> Delivery | None:
    """`pitch` is (voiced frames, 2): the frame's number and hertz. None if no word was said."""
    said = [word for word in words if word.status != "omitted"]
    if not said:
        return None
    start, end = min(word.start or 0 for word in said), max(word.end or 0 for word in said)
    seconds = max(end - start, 0.1)
    points = [(frame_to_seconds(int(n)), hz) for n, hz in pitch.tolist() if n % _CONTOUR_STEP == 0]
    points = [(time, round(hertz, 1)) for time, hertz in points if start <= time <= end]
    pitch_range = None
    if len(points) >= _FEWEST_POINTS:
        semitones = 12 * np.log2([hertz for _, hertz in points])
        plausible = np.abs(semitones - np.quantile(semitones, 0.5, method="lower")) < _OCTAVE_SLIP
        points = [point for point, kept in zip(points, plausible, strict=True) if kept]
        pitch_range = round(float(np.ptp(np.quantile(semitones[plausible], [0.1, 0.9]))), 1)
    return Delivery(
        words_correct_per_minute=round(60 * sum(word.status == "ok" for word in said) / seconds, 1),
        syllables_per_second=round(sum(len(word.syllables) for word in said) / seconds, 2),
        pitch_range_semitones=pitch_range,
        monotone=pitch_range is not None and pitch_range < _MONOTONE_BELOW,
        pitch=points,
    )
