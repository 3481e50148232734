"""The peer of every bench: pocketsphinx's two-pass phone alignment."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from accentor.arrays import Floats
from accentor.lattice.edits import align_phones
from accentor.training.corpus import Recording
from accentor.training.sphinx import SphinxAligner as Peer

__all__ = ["Peer", "peer_evidence", "peer_scores"]

Evidence = list[list[tuple[str, float, float] | None]]
"""For each phone of each word that the experts marked: its name, score a second and log length."""


def peer_evidence(recordings: Sequence[Recording]) -> list[Evidence | None]:
    peer = Peer()
    return [_evidence(peer, recording) for recording in recordings]


def _evidence(peer: Peer, recording: Recording) -> Evidence | None:
    aligned = peer.align(recording.samples(), recording.row.text)
    if aligned is None:
        return None
    evidence: Evidence = []
    for word, marked in zip(aligned, recording.row.words, strict=True):
        found = [
            (name, score / (end - start), float(np.log(end - start)))
            for (name, start, end), score in zip(word.phones, word.scores, strict=True)
        ]
        pairs = align_phones([p.rstrip("012") for p in marked.phones], [each[0] for each in found])
        evidence.append([None if j is None else found[j] for i, j in pairs if i is not None])
    return evidence


def peer_scores(
    training: Sequence[tuple[Recording, Evidence | None]], evidence: Sequence[Evidence | None]
) -> Iterator[list[list[float]] | None]:
    """Phone scores, 0-100, from a linear fit for each phone to the training speakers' marks."""
    samples: dict[str, list[tuple[Floats, float]]] = defaultdict(list)
    for recording, words in training:
        for word, phones in zip(recording.row.words, words or (), strict=False):
            for mark, phone in zip(word.phone_scores, phones, strict=True):
                if phone:
                    samples[phone[0]].append((_features(phone, words or []), 50 * mark))
    pooled = [sample for each in samples.values() for sample in each]
    fits = {name: _fit(each + pooled[:: len(pooled) // 100]) for name, each in samples.items()}
    general, typical = _fit(pooled), float(np.mean([mark for _, mark in pooled]))
    for words in evidence:
        yield (
            None
            if words is None
            else [
                [
                    float(_features(p, words) @ fits.get(p[0], general)) if p else typical
                    for p in phones
                ]
                for phones in words
            ]
        )


def _features(phone: tuple[str, float, float], words: Evidence) -> Floats:
    mean = np.mean([each[1:] for phones in words for each in phones if each], axis=0)
    return np.array([1, *phone[1:], *mean])


def _fit(samples: Sequence[tuple[Floats, float]]) -> Floats:
    features, marks = zip(*samples, strict=True)
    return np.linalg.lstsq(np.array(features), np.array(marks))[0]
