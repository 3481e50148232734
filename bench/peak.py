"""The encoder's int8 multiplications in a cycle of the processor, to set against its peak."""

import timeit
from collections.abc import Callable

import numpy as np
import onnx
from numba import njit

from accentor.acoustic import whisper_model as w
from accentor.acoustic.encoder import FILE_BATCH
from accentor.audio.grid import BLOCK_FRAMES, BLOCK_SECONDS, TAIL_FRAMES
from accentor.pack import BUILT_IN, TUNING
from accentor.runtime import open_model

_CHUNK_ROWS, _CYCLES = BLOCK_FRAMES + TAIL_FRAMES, 20_000_000


@njit
def spend(cycles: int, x: int) -> int:
    """Each operation takes one cycle, and waits for the one before."""
    for n in range(cycles // 2):
        x = (x ^ n) + cycles
    return x


def best_seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=100))


def main() -> None:
    paths = sorted(w.encoder_folder(BUILT_IN / "en-us" / "whisper" / TUNING).glob("layers.*.onnx"))
    sessions = [open_model(path) for path in paths]
    shapes = [onnx.load(path).graph.initializer[0].dims for path in paths]
    weights = sum(inputs * outputs for inputs, outputs in shapes)
    print(f"multiplications for a second of speech: {weights * _CHUNK_ROWS / BLOCK_SECONDS:.2e}")
    hertz = _CYCLES / best_seconds(lambda: spend(_CYCLES, 1))
    print(f"clock: {hertz / 1e9:.2f} GHz")

    def rate(rows: int) -> float:
        given = [{"x": np.ones((rows, inputs), np.uint8)} for inputs, _ in shapes]
        pairs = list(zip(sessions, given, strict=True))
        return rows * weights / best_seconds(lambda: [each.run(None, x) for each, x in pairs])

    for name, chunks in (("a live block", 1), ("a file's batch", FILE_BATCH)):
        print(f"{name}: {rate(chunks * _CHUNK_ROWS) / hertz:.0f} a cycle")


if __name__ == "__main__":
    main()
