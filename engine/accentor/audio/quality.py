"""What is wrong with the channel, as opposed to the speaker."""

import numpy as np

from accentor.audio.activity import SILENT_DB, Block
from accentor.audio.grid import BLOCK, RATE
from accentor_protos.results import Problem, Quality

_FFT = 512
_WINDOW = np.hanning(_FFT).astype(np.float32)
_LEVELS = 240  # one for each dB above `SILENT_DB`
_NOISE_QUANTILE, _SPEECH_QUANTILE = 0.08, 0.8
_BAND_DEPTH = 1e-6  # of the strongest frequency's power
_SPECTRUM_EVERY = 3  # blocks of speech
_MAX_SNR_DB = 60.0
_NOISY_DB, _CLIPPED, _NARROW_HZ = 15.0, 0.01, 5000.0


class QualityMeter:
    def __init__(self) -> None:
        self._levels = [0] * _LEVELS, [0] * _LEVELS  # frames by level: quiet blocks, speech
        self._spectrum = np.zeros(_FFT // 2 + 1)
        self._clipped = self._speech_samples = 0

    def add(self, block: Block) -> None:
        for level in block.levels:
            self._levels[block.speech][min(int(level - SILENT_DB), _LEVELS - 1)] += 1
        if block.speech:
            if self._speech_samples // BLOCK % _SPECTRUM_EVERY == 0:
                spectra = np.fft.rfft(block.samples[BLOCK % _FFT :].reshape(-1, _FFT) * _WINDOW)
                self._spectrum += np.square(np.abs(spectra)).sum(axis=0)
            self._clipped += block.clipped
            self._speech_samples += BLOCK

    def report(self, other_talker: bool) -> Quality:
        if not self._speech_samples:
            return Quality(snr_db=0.0, clipping=0.0, bandwidth_hz=0.0, problems=[])
        noise = _quantile(np.sum(self._levels, axis=0), _NOISE_QUANTILE)
        snr_db = min(_quantile(np.array(self._levels[1]), _SPEECH_QUANTILE) - noise, _MAX_SNR_DB)
        clipping = round(self._clipped / self._speech_samples, 4)
        top = np.flatnonzero(self._spectrum >= self._spectrum.max() * _BAND_DEPTH)[-1]
        bandwidth_hz = float(round(top * RATE / _FFT, -1))
        found: dict[Problem, bool] = {
            "noisy": snr_db < _NOISY_DB,
            "clipped": clipping > _CLIPPED,
            "narrowband": bandwidth_hz < _NARROW_HZ,
            "other_talker": other_talker,
        }
        problems = [name for name, present in found.items() if present]
        return Quality(
            snr_db=snr_db, clipping=clipping, bandwidth_hz=bandwidth_hz, problems=problems
        )


def _quantile(histogram: np.ndarray, share: float) -> float:
    return float(np.searchsorted(np.cumsum(histogram), share * histogram.sum()))
