"""Speech with exactly the phones asked for, from Piper's LJSpeech voice."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soxr
from huggingface_hub import hf_hub_download

from accentor.arrays import Floats
from accentor.audio.grid import RATE
from accentor.lexicon.phones import PRIMARY, SECONDARY, PhoneSet, Pronunciation
from accentor.runtime import open_model

VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
}
_LONG = {"i": "iː", "u": "uː", "ɑ": "ɑː", "ɔ": "ɔː", "ɝ": "ɜː"}  # as eSpeak writes them
_MARKS = {PRIMARY: "ˈ", SECONDARY: "ˌ"}


class Voice:
    def __init__(self, phones: PhoneSet, name: str = "ljspeech") -> None:
        model, settings = (
            Path(hf_hub_download("rhasspy/piper-voices", VOICES[name] + suffix))
            for suffix in ("", ".json")
        )
        self._phones, self._session = phones, open_model(model)
        content = json.loads(settings.read_bytes())
        self._ids, self._rate = content["phoneme_id_map"], content["audio"]["sample_rate"]

    def say(self, words: Sequence[Pronunciation | str], pace: float = 1.15) -> Floats:
        """(samples,) at 16 kHz, the same every time. A string is punctuation."""
        written = "".join(w if isinstance(w, str) else " " + self._spell(w) for w in words).strip()
        ids = [i for symbol in f"^{written}" for i in self._ids[symbol] + self._ids["_"]]
        inputs = {
            "input": np.array([ids + self._ids["$"]]),
            "input_lengths": np.array([len(ids) + 1]),
            "scales": np.array([0, pace, 0], np.float32),  # no noise in sound or in timing
        }
        samples = soxr.resample(self._session.run(None, inputs)[0].ravel(), self._rate, RATE)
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
