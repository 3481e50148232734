"""Live streams on one core: their CPU cost, and latency against load. `python -m bench.serving`"""

import asyncio
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from accentor.engine import Engine
from accentor_clients import AsyncClient
from bench.classroom import EngineProcess, Heard, Take, arguments, engine_process, load_takes, speak

LIMIT = 0.6  # seconds, for 95% of words
ENCODER_BATCH = 16


class Point(NamedTuple):
    streams: int
    median: float
    p95: float
    agreed_p95: float
    """Of the words whose end the result puts where pocketsphinx does."""
    cost: float
    """CPU seconds for a second of audio."""


def encoder_cost(features: str, takes: list[Take]) -> float:
    """Cutting and encoding alone, in full batches."""
    engine, spent = Engine.load(features=features), 0.0
    engine.warm_up()
    streams = [engine.stream(take.text, endpoint=False) for take in takes]
    for stream, take in zip(streams, takes, strict=True):
        stream.accept(take.samples)
        stream.close()
    while batch := list(islice((each for each in streams if each.ready), ENCODER_BATCH)):
        began = time.process_time()
        engine.prepare(batch)
        spent += time.process_time() - began
        for stream in batch:
            stream.step()
    return spent / sum(take.seconds for take in takes)


async def hold(
    engine: EngineProcess, takes: list[Take], streams: int, seconds: float, stagger: float
) -> Point:
    """Each learner reads one take after another with no rest, and begins none after `seconds`."""
    heard, spoken, supply = list[Heard](), list[float](), cycle(takes)

    async def learner(client: AsyncClient, delay: float) -> None:
        await asyncio.sleep(delay)
        while time.monotonic() < stop:
            take = next(supply)
            heard.append(await speak(client, take))
            spoken.append(take.seconds)

    cpu, stop = engine.cpu_seconds(), time.monotonic() + seconds
    async with AsyncClient(engine.address, retry_for=0) as client:
        await asyncio.gather(*(learner(client, stagger * n / streams) for n in range(streams)))
    median, p95 = np.percentile([late for each in heard for late in each.latencies], [50, 95])
    agreed = float(np.percentile([late for each in heard for late in each.agreed], 95))
    return Point(streams, median, p95, agreed, (engine.cpu_seconds() - cpu) / sum(spoken))


def plot(curves: dict[str, list[Point]], allowed: float, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for (name, points), colour in zip(curves.items(), ("C0", "C1"), strict=True):
        streams, medians, p95s, *_ = np.array(points).T
        axes.plot(streams, p95s * 1000, "o-", color=colour, label=f"{name}, 95th percentile")
        axes.plot(streams, medians * 1000, ".--", color=colour, label=f"{name}, median")
    axes.axhline(LIMIT * 1000, color="grey", linewidth=0.8)
    axes.axvline(allowed, color="grey", linestyle=":", label="what pocketsphinx's CPU cost allows")
    axes.set(xlabel="Live streams on one core", ylabel="Word latency, ms", xlim=0, ylim=(0, 1500))
    axes.legend(fontsize="small")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--takes", type=int, default=80)
    parser.add_argument("--seconds", type=float, default=10, help="at each load")
    parser.add_argument("--loads", type=float, nargs="+", default=[0.5, 1.0, 1.5, 2.0])
    parser.add_argument("--plot", type=Path, default=Path("build/latency-load.png"))
    given = parser.parse_args()

    takes, peer = load_takes(given.takes)
    encoder = encoder_cost(given.features, takes)
    print(f"CPU s a second of audio: pocketsphinx {peer:.4f}, the encoder alone {encoder:.4f}")
    with engine_process(given.features) as engine:
        print(f"pocketsphinx's cost allows {1 / peer:.0f} streams; serve admits {engine.capacity}")

    curves: dict[str, list[Point]] = {"Staggered": [], "Together": []}
    print("start      streams  × allowed  median ms  95% ms  agreed   CPU s  × peer  × encoder")
    with engine_process(given.features, slots=10_000) as engine:
        for load in given.loads:
            streams = int(np.ceil(load / peer))
            stagger = min(4, given.seconds / 2)
            for name, timing in (("Staggered", (given.seconds, stagger)), ("Together", (1, 0))):
                point = asyncio.run(hold(engine, takes, streams, *timing))
                curves[name].append(point)
                print(
                    f"{name:<10}{streams:8}{streams * peer:11.2f}{point.median * 1000:11.0f}"
                    f"{point.p95 * 1000:8.0f}{point.agreed_p95 * 1000:8.0f}"
                    f"{point.cost:8.4f}{point.cost / peer:8.2f}{point.cost / encoder:11.2f}",
                    flush=True,
                )
    for name, points in curves.items():
        held = max((point.streams for point in points if point.p95 <= LIMIT), default=0)
        print(f"{name}: held {held} streams inside {LIMIT} s, {held * peer:.2f} × allowed")
    plot(curves, 1 / peer, given.plot)
    print(f"wrote {given.plot}")


if __name__ == "__main__":
    main()
