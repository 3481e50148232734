"""Errors made in the audio: a phone is cut out, and another from the same voice put in its place.

Whisper expects real words, and hears them a little even where they were not said. Changing the
reference cannot show that; changing the sound teaches the models to trust the sound.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from accentor.arrays import Floats
from accentor.audio.grid import FRAME, RATE, frame_to_seconds
from accentor.training.corpus import Recording, Splice
from accentor.training.counterfactuals import Counterfactuals
from accentor.training.encoding import recording_samples, store_samples
from accentor.training.labels import IGNORED, Alignments, Label
from accentor.training.takes import Take
from accentor.training.workspace import Workspace

_SPLICED = 0.2  # of the phones that are long enough
_SAME_PHONE = 0.25  # so that a seam alone means nothing
_SHORTEST = 3  # frames
_FADE = 80  # samples on each side of a seam

_Donor = tuple[Recording, Label, int, int]  # with the phones before and after


def splice_recordings(
    recordings: Sequence[Recording], labels: Alignments, errors: Counterfactuals, work: Workspace
) -> tuple[list[Recording], Alignments]:
    """New recordings, whose samples are stored in `work`, and their labels."""
    donors: dict[tuple[str, int], list[_Donor]] = defaultdict(list)
    aligned = [each for each in recordings if each.row.id in labels]
    for recording in aligned:
        for label, before, after in _in_context(labels[recording.row.id]):
            donors[recording.row.speaker, label.phone].append((recording, label, before, after))

    spliced, spliced_labels = [], {}
    for recording in aligned:
        rng, row = Take(recording, 0).rng("splices"), recording.row
        samples = recording_samples(recording, work).copy()
        splices: list[Splice] = []
        relabelled: dict[Label, Label] = {}
        for label, before, after in _in_context(labels[row.id]):
            length = label.end - label.start
            beside = splices and label.start - splices[-1].end < _SHORTEST
            if length < _SHORTEST or beside or rng.random() > _SPLICED:
                continue
            phone = (
                label.phone if rng.random() < _SAME_PHONE else errors.near_phone(label.phone, rng)
            )
            fitting = [
                donor
                for donor in donors[row.speaker, phone]
                if -1 <= donor[1].end - donor[1].start - length <= 2 and donor[1] is not label
            ]
            if not fitting:
                continue
            source, donor, _, _ = max(
                fitting,
                key=lambda d: errors.nearness(d[2], before) + errors.nearness(d[3], after),
            )
            if _graft(samples, label, recording_samples(source, work), donor):
                splices.append(Splice(label.start, label.end, label.phone, phone))
                relabelled[label] = label._replace(phone=phone, stressed=IGNORED)
        renamed = msgspec.structs.replace(row, id=f"{row.id}+spliced")
        spliced.append(replace(recording, row=renamed, splices=tuple(splices)))
        spliced_labels[renamed.id] = [relabelled.get(each, each) for each in labels[row.id]]
        store_samples(spliced[-1], samples, work)
    return spliced, spliced_labels


def _in_context(labels: Sequence[Label]) -> list[tuple[Label, int, int]]:
    """Each trusted phone, with its neighbours' phones: `IGNORED` at a pause."""
    known = [each for each in labels if each.phone != IGNORED and each.end > each.start]
    ending, starting = {e.end: e.phone for e in known}, {e.start: e.phone for e in known}
    return [(e, ending.get(e.start, IGNORED), starting.get(e.end, IGNORED)) for e in known]


def _graft(samples: Floats, label: Label, source: Floats, donor: Label) -> bool:
    length = (label.end - label.start) * FRAME + 2 * _FADE
    at = round(frame_to_seconds(label.start) * RATE) - _FADE
    middle = (frame_to_seconds(donor.start) + frame_to_seconds(donor.end)) / 2
    taken = round(middle * RATE) - length // 2
    if min(at, taken) < 0 or at + length > len(samples) or taken + length > len(source):
        return False
    ramp = np.minimum(np.arange(length), np.arange(length)[::-1]) / (2 * _FADE)
    share = np.minimum(ramp, 1) * np.pi / 2
    old, new = samples[at : at + length], source[taken : taken + length]
    samples[at : at + length] = old * np.cos(share) + new * np.sin(share)
    return True
