"""A server's memory over many utterances, each on a new connection. `python -m bench.soak`"""

import asyncio
from collections.abc import Iterator
from itertools import cycle, islice

from accentor.audio.grid import RATE
from accentor_clients import AsyncClient
from bench.classroom import EngineProcess, Take, arguments, engine_process, load_takes, speak

STREAMS = 16
READINGS = 10


def single_words(takes: list[Take]) -> list[Take]:
    return [
        Take(take.samples[int(start * RATE) : int(end * RATE)], word, take.path, [])
        for take in takes
        for word, (start, end) in zip(take.text.split(), take.words, strict=True)
    ]


async def say_all(engine: EngineProcess, supply: Iterator[Take]) -> None:
    async def learner(client: AsyncClient) -> None:
        for take in supply:
            await speak(client, take, paced=False)

    async with AsyncClient(engine.address, retry_for=0) as client:
        await asyncio.gather(*(learner(client) for _ in range(STREAMS)))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--utterances", type=int, default=10_000)
    parser.add_argument("--whole", action="store_true", help="sentences, not single words: slow")
    given = parser.parse_args()

    takes, _ = load_takes(min(60, given.utterances))
    supply = cycle(takes if given.whole else single_words(takes))
    step, sizes = given.utterances // READINGS, []
    with engine_process(given.features, slots=STREAMS) as engine:
        for reading in range(1, READINGS + 1):
            asyncio.run(say_all(engine, islice(supply, step)))
            sizes.append(engine.megabytes())
            print(f"after {reading * step:6} utterances: {sizes[-1]:.1f} MB", flush=True)
    print(f"growth after the first {step}: {sizes[-1] - sizes[0]:+.1f} MB")
    print(f"growth in the second half: {sizes[-1] - sizes[READINGS // 2 - 1]:+.1f} MB")


if __name__ == "__main__":
    main()
