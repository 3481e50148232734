"""Takes a hum through every stage, since numba compiles each kernel on its first call."""

import numpy as np

from accentor.audio.activity import ActivityDetector
from accentor.audio.grid import BLOCK, BLOCK_FRAMES, HISTORY, RATE
from accentor.features.front_end import FrontEnd
from accentor.features.prosody import measure_prosody
from accentor.lattice.frames import Observer
from accentor.lattice.reading import Attempt, Stretch
from accentor.lexicon.phones import Pronunciation
from accentor.lexicon.tokens import SpokenWord, Token
from accentor.pack import PassModel, Vocabulary
from accentor.passes.listener import Listener


def rehearse(front_end: FrontEnd, model: PassModel, vocabulary: Vocabulary) -> None:
    """A stream would not do: it skips the later stages for audio in which it finds no word."""
    hum = 0.1 * np.sin(2 * np.pi * 150 * np.arange(HISTORY + BLOCK, dtype=np.float32) / RATE)
    ActivityDetector().measure(hum[HISTORY:].reshape(-1, 1))
    front_end.encode_phrase(hum)
    states = front_end.encode_blocks(hum[None], [front_end.new_context()])
    (adapted,) = model.acoustic.adapter(states)
    frames = Observer(model.acoustic).observe(
        adapted, measure_prosody(hum), np.arange(BLOCK_FRAMES)
    )
    word = SpokenWord("", (Pronunciation((0,), (0,)),), "given")
    listener = Listener(vocabulary.texts.build([Token("", None, ((word,),))]), model.analyser)
    listener.hear(frames)
    listener.tracker.forget(0)
    listener.read()
    model.head([listener.analyse(Attempt(0, [Stretch(0, 0, BLOCK_FRAMES, None, None)]), None)])
