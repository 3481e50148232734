"""Test speech with exactly the phones asked for, in either of two American voices.

It knows no spellings, so it is rougher than the model voice, which writes some vowels by them.
"""

from collections.abc import Sequence

import numpy as np
import soxr

from accentor.arrays import Floats
from accentor.audio.grid import RATE
from accentor.coaching.piper import Piper
from accentor.coaching.voice import REPOSITORY
from accentor.downloads import Download
from accentor.lexicon.phones import PRIMARY, SECONDARY, PhoneSet, Pronunciation

VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
}
_LONG = {"i": "iː", "u": "uː", "ɑ": "ɑː", "ɔ": "ɔː", "ɝ": "ɜː"}  # as eSpeak writes them
_MARKS = {PRIMARY: "ˈ", SECONDARY: "ˌ"}


class Voice:
    def __init__(self, phones: PhoneSet, name: str = "ljspeech") -> None:
        self._phones, files = phones, [VOICES[name], f"{VOICES[name]}.json"]
        self._piper = Piper(*Download(REPOSITORY, files, megabytes=64).fetch())

    def say(self, words: Sequence[Pronunciation | str], pace: float = 1.15) -> Floats:
        """(samples,) at 16 kHz, the same every time. A string is punctuation."""
        written = "".join(w if isinstance(w, str) else " " + self._spell(w) for w in words).strip()
        latent, _ = self._piper.plan(written, pace)
        samples = np.concatenate(list(self._piper.sound(latent, 0, latent.shape[-1])))
        samples = soxr.resample(samples, self._piper.rate, RATE)
        samples = np.pad(0.5 * samples / np.abs(samples).max(), RATE // 3)
        return samples + np.random.default_rng(0).normal(0, 3e-4, len(samples)).astype(np.float32)

    def _spell(self, word: Pronunciation) -> str:
        symbols = [self._phones.ipa[phone] for phone in word.phones]
        return "".join(
            _MARKS[stress] + _LONG.get(symbol, symbol)
            if stress in _MARKS
            else symbol.replace("ɝ", "ɚ")
            for symbol, stress in zip(symbols, word.stress, strict=True)
        )
