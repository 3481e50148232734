"""12 MFCCs with Δ and ΔΔ, from three 20 ms subframes 10 ms apart, 31 mel bands."""

from collections.abc import Sequence

import numpy as np
import scipy.fft

from accentor.arrays import Floats
from accentor.audio.grid import FRAME, HISTORY, RATE
from accentor.features.spectra import HOP, MelSpectrogram

_BANDS, _CEPSTRA = 31, 12
_PRE_EMPHASIS = np.float32(0.97)
_POWER_FLOOR = 1e-6
_SKIPPED = HISTORY - 2 * HOP - 40  # centres the middle subframe where whisper's frame is


class MfccFrontEnd:
    def __init__(self) -> None:
        mels = np.linspace(0, 2595 * np.log10(1 + RATE / 2 / 700), _BANDS + 2)
        edges = 700 * (10 ** (mels / 2595) - 1)
        self._spectrogram = MelSpectrogram(np.hamming(FRAME), 512, edges, equal_area=False)

    def new_context(self) -> None:
        return None

    def encode_blocks(self, samples: Floats, contexts: Sequence[None]) -> Floats:
        emphasised = samples[:, _SKIPPED:] - _PRE_EMPHASIS * samples[:, _SKIPPED - 1 : -1]
        log_mel = np.log(self._spectrogram(emphasised) + np.float32(_POWER_FLOOR))
        cepstra = scipy.fft.dct(log_mel, norm="ortho")[..., 1 : _CEPSTRA + 1]
        before, middle, after = cepstra[:, :-2:2], cepstra[:, 1:-1:2], cepstra[:, 2::2]
        return np.concatenate([middle, (after - before) / 2, after - 2 * middle + before], axis=2)

    def encode_phrase(self, samples: Floats) -> Floats:
        return self.encode_blocks(samples[None], [None])[0]
