"""Other rooms, microphones and vocal tracts, so that none of them stands in for quality."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.fft
import scipy.signal
import soxr

from accentor.arrays import Floats
from accentor.audio.grid import FRAME, RATE
from accentor.training.corpus import read_samples


def gather_surroundings(
    out: Path, talk: Sequence[Path], noise: Sequence[Path] = (), rooms: Sequence[Path] = ()
) -> Path:
    """A stage. `talk` is decoded already; `noise` and the impulse responses of `rooms` are not."""
    for kind, sounds in {"talk": map(np.load, talk), "noise": map(read_samples, noise)}.items():
        if levelled := [each / (each.std() + 1e-6) for each in sounds]:
            np.save(out / f"{kind}.npy", np.concatenate(levelled))
    for index, room in enumerate(map(read_samples, rooms)):
        np.save(out / f"room-{index}.npy", room[np.abs(room).argmax() :] / np.linalg.norm(room))
    return out


def _recorded(folder: Path | None, kind: str, rng: np.random.Generator) -> Floats | None:
    paths = sorted(folder.glob(f"{kind}*.npy")) if folder else []
    return np.load(paths[rng.integers(len(paths))], mmap_mode="r") if paths else None


def speech_power(samples: Floats) -> float:
    """The mean power of the frames within 25 dB of the loudest."""
    power = np.square(samples[: len(samples) // FRAME * FRAME]).reshape(-1, FRAME).mean(axis=1)
    return float(power[power >= power.max() * 10**-2.5].mean())


def change_speed(samples: Floats, speed: float) -> Floats:
    """Faster is also higher, as from a shorter vocal tract."""
    return soxr.resample(samples, RATE * speed, RATE)


def add_noise(samples: Floats, noise: Floats, snr_db: float) -> Floats:
    gain = np.sqrt(speech_power(samples) / (np.mean(noise**2) + 1e-12) / 10 ** (snr_db / 10))
    return (samples + gain * noise).astype(np.float32)


def coloured_noise(length: int, slope: float, rng: np.random.Generator) -> Floats:
    """Power falls as frequency to the `slope`: 0 is white, 1 pink."""
    size = scipy.fft.next_fast_len(length, real=True)
    hertz = np.maximum(scipy.fft.rfftfreq(size, 1 / RATE), 80)
    spectrum = scipy.fft.rfft(rng.standard_normal(size, np.float32)) * hertz ** (-slope / 2)
    return scipy.fft.irfft(spectrum, size)[:length]


def reverberate(samples: Floats, rt60: float, direct_db: float, rng: np.random.Generator) -> Floats:
    """`direct_db` is the direct sound's energy over the room's."""
    seconds = np.arange(int(rt60 * RATE)) / RATE
    room = coloured_noise(len(seconds), 0.4, rng) * 10 ** (-3 * seconds / rt60) * (seconds > 0.003)
    room *= 10 ** (-direct_db / 20) / np.sqrt(np.sum(room**2))
    room[0] = 1
    return scipy.signal.fftconvolve(samples, room.astype(np.float32))[: len(samples)]


def limit_band(samples: Floats, rate: int) -> Floats:
    return soxr.resample(soxr.resample(samples, RATE, rate), rate, RATE)


def _equalise(samples: Floats, rng: np.random.Generator) -> Floats:
    hertz = [0, 100, 300, 700, 1500, 3000, 5000, RATE / 2]
    gains = 10 ** (rng.normal(0, 4, len(hertz)) / 20)
    taps = scipy.signal.firwin2(129, hertz, gains, fs=RATE).astype(np.float32)
    return scipy.signal.fftconvolve(samples, taps, "same")


def _background(length: int, rng: np.random.Generator) -> Floats:
    noise = coloured_noise(length, rng.uniform(0, 2), rng)
    seconds = np.arange(length, dtype=np.float32) / RATE
    if rng.random() < 0.2:  # notes, as from music or a machine
        notes = 110 * 2 ** (rng.integers(0, 36, length // 6000 + 1) / 12)
        phase = 2 * np.pi * np.cumsum(np.repeat(notes, 6000)[:length]) / RATE
        noise = noise / noise.std() * 0.3 + sum(np.sin(k * phase) / k for k in (1, 2, 3))
    if rng.random() < 0.4:
        noise = noise * (1 + 0.7 * np.sin(2 * np.pi * rng.uniform(0.2, 3) * seconds))
    return noise


def add_recorded(
    samples: Floats, kind: str, snr_db: float, rng: np.random.Generator, surroundings: Path | None
) -> Floats:
    """`talk` or `noise`, if there is any."""
    if (sound := _recorded(surroundings, kind, rng)) is None:
        return samples
    places = (rng.integers(len(sound)) + np.arange(len(samples))) % len(sound)
    return add_noise(samples, sound[places], snr_db)


def degrade(samples: Floats, rng: np.random.Generator, surroundings: Path | None = None) -> Floats:
    """A random channel that keeps the timing. `surroundings` is from `gather_surroundings`."""
    if rng.random() < 0.25:
        samples = add_recorded(samples, "noise", rng.uniform(7, 30), rng, surroundings)
    if rng.random() < 0.08 and (room := _recorded(surroundings, "room", rng)) is not None:
        samples = scipy.signal.fftconvolve(samples, room)[: len(samples)] + rng.random() * samples
    elif rng.random() < 0.3:
        samples = reverberate(samples, rng.uniform(0.15, 0.8), rng.uniform(-3, 12), rng)
    if rng.random() < 0.6:
        samples = _equalise(samples, rng)
    if rng.random() < 0.45:
        samples = add_noise(samples, _background(len(samples), rng), rng.uniform(7, 30))
    if rng.random() < 0.1:
        limit = np.abs(samples).max() * rng.uniform(0.08, 0.5)
        samples = np.clip(samples, -limit, limit)
    if rng.random() < 0.25:
        samples = limit_band(samples, int(rng.choice([8000, 8000, 8000, 11025])))
    if rng.random() < 0.1:  # 8-bit μ-law, as on a telephone line
        peak = np.abs(samples).max() + 1e-9
        steps = np.round(np.log1p(255 * np.abs(samples) / peak) / np.log(256) * 127)
        samples = np.sign(samples) * (256 ** (steps / 127) - 1) / 255 * peak
    return samples.astype(np.float32)
