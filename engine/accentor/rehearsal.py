"""Takes a hum through every stage, since numba compiles each kernel on its first call."""

import numpy as np

from accentor.acoustic.frames import FrameWindow
from accentor.assessment.phone_feed import weigh_step
from accentor.audio.grid import BLOCK, BLOCK_FRAMES, HISTORY, RATE
from accentor.audio.segmenter import Chunk, Segmenter
from accentor.lattice.arcs import KEEP
from accentor.lattice.route import Attempt, Stretch, read_route
from accentor.lattice.tracker import Tracker
from accentor.lexicon.phones import Pronunciation
from accentor.lexicon.tokens import SpokenWord, Token
from accentor.pack import Models


def rehearse(models: Models) -> None:
    """A stream would not do: it skips the later stages for audio in which it finds no word."""
    hum = 0.1 * np.sin(2 * np.pi * 150 * np.arange(HISTORY + BLOCK, dtype=np.float32) / RATE)
    list(Segmenter().cut_all([hum]))
    word = SpokenWord("", (Pronunciation((0,), (0,)),), "given")
    text = models.vocabulary.texts.build([Token("", None, ((word,),))])
    tracker, window = Tracker(text), FrameWindow()
    for look in models.acoustic.listen([Chunk(hum, 0, True), Chunk(hum, BLOCK_FRAMES, False)]):
        window.extend(look.frames, look.redone)
        tracker.advance(look.frames.table, 0, look.redone)
    read_route(tracker.path(0), text)
    kept = text.arcs["effect"].tolist().index(KEEP)
    weigh_step(text.arcs, text.first_arcs, kept, window.log_posteriors(0, 1))
    tracker.lead_over(0)
    tracker.restart(0, 0)
    attempt = Attempt(0, [Stretch(0, 0, BLOCK_FRAMES, None, None)])
    models.head([models.analyser(attempt, None, text, window)])
