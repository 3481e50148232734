"""A result in the shape of Azure's pronunciation assessment, as its Speech SDK gives it."""

from collections import defaultdict
from typing import Any

from accentor_protos.results import Insertion, Phone, Result, Seconds, Word

Json = dict[str, Any]

_TICKS_A_SECOND = 10_000_000
_ERRORS = {"mispronounced": "Mispronunciation", "omitted": "Omission"}
_BREAKS = {None: "None", "unexpected": "UnexpectedBreak", "missing": "MissingBreak"}


def to_azure(result: Result, text: str) -> Json:
    if result.scores is None:
        return {"RecognitionStatus": "InitialSilenceTimeout", **_timing(0, result.duration)}
    monotone = bool(result.delivery and result.delivery.monotone)
    added = defaultdict(list)
    for insertion in result.insertions:
        added[insertion.before].append(_insertion(insertion))
    words = []
    for word in result.words:
        words += [*added[word.index], _word(word, monotone)]
    words += added[len(result.words)]
    said = [word for word in result.words if word.status != "omitted"]
    lexical, scores = " ".join(word.text.lower() for word in said), result.scores
    best = {
        "Confidence": round(scores.completeness / 100, 3),
        **dict.fromkeys(("Lexical", "ITN", "MaskedITN"), lexical),
        "Display": text,
        "PronunciationAssessment": {
            "AccuracyScore": scores.accuracy,
            "FluencyScore": scores.fluency,
            "CompletenessScore": scores.completeness,
            "ProsodyScore": scores.prosody,
            "PronScore": scores.total,
        },
        "Words": words,
    }
    start = min((word.start or 0 for word in said), default=0)
    end = max((word.end or 0 for word in said), default=0)
    return {
        "RecognitionStatus": "Success",
        **_timing(start, end),
        "DisplayText": text,
        "SNR": result.quality.snr_db,
        "NBest": [best],
    }


def _word(word: Word, monotone: bool) -> Json:
    pause = _BREAKS[word.pause_before]
    return {
        "Word": word.text.lower(),
        **_timing(word.start, word.end),
        "PronunciationAssessment": {
            "AccuracyScore": word.score,
            "ErrorType": _ERRORS.get(word.status, pause),
            "Feedback": _feedback(pause, monotone),
        },
        "Syllables": [
            {
                "Syllable": "".join(syllable.phones),
                **_timing(syllable.start, syllable.end),
                "PronunciationAssessment": {"AccuracyScore": syllable.score},
            }
            for syllable in word.syllables
        ],
        "Phonemes": list(map(_phoneme, word.phones)),
    }


def _phoneme(phone: Phone) -> Json:
    other = [{"Phoneme": phone.heard, "Score": 100.0}] * (phone.heard not in (None, phone.phone))
    return {
        "Phoneme": phone.phone,
        **_timing(phone.start, phone.end),
        "PronunciationAssessment": {
            "AccuracyScore": phone.score,
            "NBestPhonemes": [*other, {"Phoneme": phone.phone, "Score": phone.score}],
        },
    }


def _insertion(insertion: Insertion) -> Json:
    return {
        "Word": f"<{insertion.kind}>",
        **_timing(insertion.start, insertion.end),
        "PronunciationAssessment": {
            "AccuracyScore": 0.0,
            "ErrorType": "Insertion",
            "Feedback": _feedback("None", False),
        },
        "Syllables": [],
        "Phonemes": [],
    }


def _feedback(pause: str, monotone: bool) -> Json:
    breaks = {name: {"Confidence": float(name == pause)} for kind, name in _BREAKS.items() if kind}
    return {
        "Prosody": {
            "Break": {"ErrorTypes": [pause], **breaks},
            "Intonation": {"ErrorTypes": ["Monotone"] * monotone},
        }
    }


def _timing(start: Seconds | None, end: Seconds | None) -> Json:
    first, last = (round((time or 0) * _TICKS_A_SECOND) for time in (start, end))
    return {"Offset": first, "Duration": last - first}
