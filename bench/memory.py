"""A server's memory at rest and for each live 60 s stream. `python -m bench.memory`"""

import asyncio
import subprocess
import sys
from itertools import cycle

import numpy as np

from accentor_clients import AsyncClient
from bench.classroom import EngineProcess, Take, arguments, engine_process, load_takes, speak

_PEER_ALONE = """
import sys, psutil, pocketsphinx
decoder = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
audio = sys.stdin.buffer.read()
for prepare in (lambda: decoder.set_align_text(sys.argv[1].lower()), decoder.set_alignment):
    prepare()
    decoder.start_utt()
    decoder.process_raw(audio, full_utt=True)
    decoder.end_utt()
print(psutil.Process().memory_info().rss / 1e6)
"""


def passages(takes: list[Take], count: int, seconds: float) -> list[Take]:
    """Takes joined end to end."""
    supply, joined = cycle(takes), []
    for _ in range(count):
        parts: list[Take] = []
        while sum(part.seconds for part in parts) < seconds:
            parts.append(next(supply))
        samples = np.concatenate([part.samples for part in parts])
        joined.append(Take(samples, ". ".join(part.text for part in parts), parts[0].path, []))
    return joined


def peer_megabytes(take: Take) -> float:
    command = [sys.executable, "-c", _PEER_ALONE, take.text]
    return float(subprocess.check_output(command, input=take.samples.tobytes()))


async def peak_megabytes(engine: EngineProcess, readings: list[Take]) -> float:
    async with AsyncClient(engine.address, retry_for=0) as client:
        speaking, peak = asyncio.gather(*(speak(client, each) for each in readings)), 0.0
        while not speaking.done():
            peak = max(peak, engine.megabytes())
            await asyncio.sleep(0.2)
        await speaking
    return peak


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--streams", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=60)
    given = parser.parse_args()

    takes, _ = load_takes(3 * given.streams)
    readings = passages(takes, given.streams, given.seconds)
    peer = peer_megabytes(takes[0])
    with engine_process(given.features, slots=given.streams) as engine:
        rest = engine.megabytes()
        peak = asyncio.run(peak_megabytes(engine, readings))
    each = (peak - rest) / given.streams
    print(f"pocketsphinx, which holds one stream: {peer:.0f} MB")
    print(f"at rest: {rest:.0f} MB, {rest / peer:.1f} × pocketsphinx")
    print(f"peak with {given.streams} streams of {given.seconds:.0f} s: {peak:.0f} MB")
    print(f"each stream: {each:.1f} MB, {each / peer:.2f} × pocketsphinx")


if __name__ == "__main__":
    main()
