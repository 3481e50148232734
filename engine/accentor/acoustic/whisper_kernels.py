"""All of the encoder's arithmetic but its large products. No row depends on another.

numba vectorises neither exp nor erf, so both are polynomials, far finer than the int8 around them.
"""

import numpy as np
from numba import njit

from accentor.acoustic.whisper_model import HEAD_SIZE, HEARD_FRAMES, WIDTH
from accentor.arrays import Floats, Ints
from accentor.lanes import exp, full, highest, load, store, total

_f = np.float32
_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_LANES = 16
Quantised = tuple[Ints, Floats]
"""(rows, columns) as uint8 about 128, and each row's step, by which its product is to be scaled."""


@_kernel
def _gelu(x: np.float32) -> np.float32:
    """erfc by Abramowitz and Stegun's 7.1.27."""
    z = abs(x) * _f(0.5**0.5)
    y = _f(1) + z * (_f(0.278393) + z * (_f(0.230389) + z * (_f(0.000972) + z * _f(0.078108))))
    y = _f(1) / (y * y)
    return _f(0.5) * (x + abs(x) - abs(x) * y * y)


@_kernel
def taps(x: Floats, stride: int) -> Floats:
    """(streams, time, channels) to the rows of a convolution of three taps with no padding."""
    streams, count, channels = len(x), (x.shape[1] - 3) // stride + 1, x.shape[2]
    out = np.empty((streams * count, 3 * channels), np.float32)
    for stream in range(streams):
        for row in range(count):
            source, target = x[stream, row * stride :].ravel(), out[stream * count + row]
            for column in range(len(target)):
                target[column] = source[column]
    return out


@_kernel
def quantise(x: Floats) -> Quantised:
    out, steps = np.empty(x.shape, np.uint8), np.empty(len(x), np.float32)
    for row in range(len(x)):
        peaks = full(_LANES, _f(1e-30))
        for column in range(0, x.shape[1], _LANES):
            values = load(x, (row, column), _LANES)
            peaks = max(peaks, max(values, values * -1))
        steps[row] = highest(peaks) / _f(127)
        scale = _f(1) / steps[row]
        for column in range(x.shape[1]):
            out[row, column] = np.int32(x[row, column] * scale + _f(128.5))
    return out, steps


@_kernel
def activate(product: Floats, steps: Floats, bias: Floats) -> Floats:
    """In place."""
    for row in range(len(product)):
        step, own = steps[row], product[row]
        for column in range(len(own)):
            own[column] = _gelu(own[column] * step + bias[column])
    return product


@_kernel
def activate_quantised(product: Floats, steps: Floats, bias: Floats) -> Quantised:
    return quantise(activate(product, steps, bias))


@_kernel
def add(x: Floats, product: Floats, steps: Floats, bias: Floats) -> Floats:
    """Add a block's output to `x`, (rows, WIDTH), in place. Gives its rows standardised."""
    for row in range(len(x)):
        for column in range(WIDTH):
            x[row, column] += product[row, column] * steps[row] + bias[column]
    return standardise(x)


@_kernel
def standardise(x: Floats) -> Floats:
    out = np.empty_like(x)
    for row in range(len(x)):
        mean = variance = _f(0)
        for column in range(WIDTH):
            mean += x[row, column] * _f(1 / WIDTH)
        for column in range(WIDTH):
            variance += (x[row, column] - mean) * (x[row, column] - mean)
        gain = _f(1) / np.sqrt(variance * _f(1 / WIDTH) + _f(1e-5))
        for column in range(WIDTH):
            out[row, column] = (x[row, column] - mean) * gain
    return out


@_kernel
def scale_quantised(standard: Floats, norm: Floats) -> Quantised:
    """`norm` is (2, WIDTH): a layer norm's scale and shift."""
    out = np.empty_like(standard)
    for row in range(len(out)):
        for column in range(WIDTH):
            out[row, column] = standard[row, column] * norm[0, column] + norm[1, column]
    return quantise(out)


@_kernel
def _multiply(
    left: Floats, start: int, right: Floats, inner: int, columns: int, out: Floats, place: int
) -> None:
    """`out[:, place:][:, :columns] = left[:, start:][:, :inner] @ right[:inner, :columns]`.

    Six rows of `_LANES` columns stay in registers, so both must be whole multiples.
    """
    for row in range(0, len(left), 6):
        for column in range(0, columns, _LANES):
            a = b = c = d = e = f = full(_LANES, _f(0))
            for k in range(inner):
                shared, at = load(right, (k, column), _LANES), np.uint64(start + k)
                a, b = a + shared * left[row, at], b + shared * left[row + 1, at]
                c, d = c + shared * left[row + 2, at], d + shared * left[row + 3, at]
                e, f = e + shared * left[row + 4, at], f + shared * left[row + 5, at]
            for offset, sums in enumerate((a, b, c, d, e, f)):
                store(out, (row + offset, place + column), sums)


@_kernel
def _softmax(scores: Floats, held: int, columns: int) -> None:
    """Of each row's first `held`, in place."""
    for row in range(len(scores)):
        for column in range(held, columns):
            scores[row, column] = -1e30
        peaks, sums = load(scores, (row, 0), _LANES), full(_LANES, _f(0))
        for column in range(_LANES, columns, _LANES):
            peaks = max(peaks, load(scores, (row, column), _LANES))
        peak = highest(peaks)
        for column in range(0, columns, _LANES):
            odds = exp(load(scores, (row, column), _LANES) - peak, 4, 5)
            store(scores, (row, column), odds)
            sums = sums + odds
        share = _f(1) / total(sums)
        for column in range(0, columns, _LANES):
            store(scores, (row, column), load(scores, (row, column), _LANES) * share)


@_kernel
def attend(
    projected: Floats,
    steps: Floats,
    bias: Floats,
    keys: Floats,
    values: Floats,
    end: int,
    out: Floats,
) -> None:
    """A chunk's frames, which `end` at this one, join one layer's rings and attend to them.

    `projected` is (frames, 3 × heads × HEAD_SIZE): queries, keys and values. `out` has one third.
    """
    frames, width, held = len(projected), len(keys) * HEAD_SIZE, min(end, HEARD_FRAMES)
    columns = (held + _LANES - 1) // _LANES * _LANES
    for frame in range(frames):
        for column in range(projected.shape[1]):
            projected[frame, column] = projected[frame, column] * steps[frame] + bias[column]
    shares = np.empty((frames, HEARD_FRAMES), np.float32)
    for head in range(len(keys)):
        own_keys, own_values, first = keys[head], values[head], head * HEAD_SIZE
        for frame in range(frames):
            slot = np.uint64((end - frames + frame) % HEARD_FRAMES)
            for d in range(HEAD_SIZE):
                own_keys[d, slot] = projected[frame, np.uint64(width + first + d)]
            store(own_values, (slot, 0), load(projected, (frame, 2 * width + first), HEAD_SIZE))
        _multiply(projected, first, own_keys, HEAD_SIZE, columns, shares, 0)
        _softmax(shares, held, columns)
        _multiply(shares, 0, own_values, held, HEAD_SIZE, out, first)
