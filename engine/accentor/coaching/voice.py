"""The model voice: text in, the sound of its usual reading out."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np

from accentor.arrays import Floats
from accentor.coaching.piper import HOP, Piper
from accentor.coaching.script import Phrase, Speller, Voices
from accentor.downloads import Download
from accentor.lexicon.language import Language
from accentor.lexicon.limits import check_limit
from accentor.outputs import OutputKind
from accentor_protos.coaching import MAX_SAID_CHARACTERS, SayRequest

REPOSITORY = "rhasspy/piper-voices"
_TAG = b"LIST\x16\0\0\0INFOISFT\n\0\0\0Accentor\0\0"
SPEECH = OutputKind("speech", rb"(?s)\ARIFF.{32}LIST.{4}INFOISFT.{4}Accentor\0")
_PACE, _SLOW_PACE = 1.1, 1.6  # times the voice's own lengths
_QUIET_FRAMES = 12  # around each phrase: a speaker that has just woken loses no sound
_FADE = 256  # samples
_PHRASE_SYMBOLS, _TEXT_SYMBOLS = 1_000, 10_000  # at most; only runs of long numbers have more


class Passage(NamedTuple):
    latent: Floats
    start: int
    end: int
    """Frames."""


@dataclass(frozen=True)
class Speech:
    """Its length is known at once; its sound is made as it is asked for."""

    _piper: Piper
    passages: list[Passage]
    _gain: float

    @property
    def rate(self) -> int:
        return self._piper.rate

    def __len__(self) -> int:
        return HOP * sum(each.end - each.start + 2 * _QUIET_FRAMES for each in self.passages)

    def pieces(self) -> Iterator[Floats]:
        """(samples,) each, full scale 1."""
        quiet = np.zeros(HOP * _QUIET_FRAMES, np.float32)
        for passage in self.passages:
            done, length = 0, HOP * (passage.end - passage.start)
            for piece in self._piper.sound(*passage):
                at = done + np.arange(len(piece), dtype=np.float32)
                faded = piece * np.minimum(np.minimum(at, length - at) / _FADE, 1)
                yield np.concatenate([quiet[: 0 if done else None], np.tanh(self._gain * faded)])
                done += len(piece)
            yield quiet

    def wav(self) -> Iterator[bytes]:
        """16-bit mono. The header comes first, and has the true length."""
        size = 2 * len(self)
        layout = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, self.rate, 2 * self.rate, 2, 16)
        chunks = b"WAVE" + layout + _TAG + struct.pack("<4sI", b"data", size)
        yield struct.pack("<4sI", b"RIFF", len(chunks) + size) + chunks
        for piece in self.pieces():
            yield np.round(piece * 32767).astype("<i2").tobytes()


class Voice:
    """Safe to share between threads. Its model is fetched and loaded when it first speaks."""

    def __init__(self, folder: Path, language: Language, voices: Voices, accent: str) -> None:
        self._language, self._data, self._carrier = language, voices.voices[accent], voices.carrier
        self._weak = voices.weak
        self.speller = Speller(folder, language, voices, accent)
        files = [self._data.model, f"{self._data.model}.json"]
        self.download = Download(REPOSITORY, files, self._data.megabytes)
        self._piper: Piper | None = None
        self._loading = Lock()

    def load(self) -> Piper:
        with self._loading:
            self._piper = self._piper or Piper(*self.download.fetch())
            return self._piper

    def say(self, request: SayRequest) -> Speech:
        check_limit(len(request.text), MAX_SAID_CHARACTERS, "the text to say", "characters")
        if request.phones is None or self._is_weak_form(request.text, request.phones):
            own = self._language.parse_pronunciations(request.pronunciations or {})
            tokens = self._language.tokenize(request.text, pronunciations=own)
        else:
            tokens = self._language.tokens_from_words([(request.text, request.phones)])
        phrases = list(self.speller.phrases(request.text, tokens))
        lengths = [len(" ".join(phrase.words)) for phrase in phrases]
        check_limit(max(lengths), _PHRASE_SYMBOLS, "a phrase to say", "sounds")
        check_limit(sum(lengths), _TEXT_SYMBOLS, "the text to say", "sounds")
        piper, pace = self.load(), _SLOW_PACE if request.slow else _PACE
        return Speech(piper, [self._plan(piper, each, pace) for each in phrases], self._data.gain)

    def _is_weak_form(self, word: str, phones: list[str]) -> bool:
        """The "n" of "rock n roll" is right in a sentence, but nobody says it alone."""
        right = {
            tuple(self._language.phones.ipa[p] for p in each.phones)
            for each in self._language.lookup(word)
        }
        return word.lower() in self._weak and tuple(phones) in right

    def _plan(self, piper: Piper, phrase: Phrase, pace: float) -> Passage:
        """The voice learnt from sentences, and garbles a lone word. So that is cut from one."""
        said = " ".join(phrase.words)
        before, after = self._carrier if len(phrase.words) == 1 else ("", phrase.ending)
        first, last = len(before), len(before) + len(said)
        latent, starts = piper.plan(before + said + after, pace, range(first, last))
        # Each cut is in the middle of the pause for a punctuation mark and a space.
        start = (starts[first - 2] + starts[first]) // 2 if before else 0
        end = (starts[last] + starts[last + 2]) // 2 if len(after) > 1 else latent.shape[-1]
        return Passage(latent, int(start), int(end))
