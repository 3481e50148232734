"""What an assessment says. Times are seconds from the stream's start, scores 0-100, phones IPA."""

from typing import Literal

from msgspec import Struct

Seconds = float
Problem = Literal["noisy", "clipped", "narrowband", "other_talker"]
UNCLEAR = "unclear"
"""The `error` of a phone that was wrong, but like no one sound. It is `heard` as itself."""


class Alternative(Struct):
    phone: str
    p: float
    """The acoustic model's posterior, over the frames of the phone expected."""


class Phone(Struct, kw_only=True, omit_defaults=True):
    """One phone of the matched canonical pronunciation."""

    phone: str
    start: Seconds | None
    end: Seconds | None
    score: float
    heard: str | None
    """Null if the phone was left out."""
    error: str | None
    """A rule's name, `lexical`, `other` or `unclear`; null if the phone was right."""
    letters: tuple[int, int] | None = None
    """For a wrong phone, the code points of the word's `text` that spell it, if any do."""
    tip: str | None = None
    """For a wrong phone, how to say it, if the pack knows."""
    alternatives: list[Alternative] | None = None
    """The likeliest sounds here, the likeliest first, if the stream asked for them."""


class Syllable(Struct, kw_only=True):
    phones: list[str]
    start: Seconds | None
    end: Seconds | None
    score: float


class Stress(Struct, kw_only=True):
    """Which syllable, counted from 0, carries the word's main stress."""

    expected: int
    heard: int
    wrong: bool


class Word(Struct, kw_only=True):
    index: int
    text: str
    span: tuple[int, int] | None
    """Where the word stands in the reference text, in code points; null if `words` gave it."""
    start: Seconds | None
    end: Seconds | None
    score: float
    status: Literal["ok", "mispronounced", "omitted"]
    p_error: float
    p_accent: float
    p_lexical: float
    p_other: float
    p_rules: dict[str, float]
    heard: list[str]
    phones: list[Phone]
    guessed: bool
    """The pronunciation is a guess from the spelling."""
    syllables: list[Syllable]
    stress: Stress | None = None
    """Null for a word of one syllable, or whose stress is not known."""
    pause_before: Literal["unexpected", "missing"] | None = None
    confidence: float | None = None
    """In free speech, how sure the recogniser is that this is the word, 0-1."""
    doubted: bool = False
    """The recogniser is not sure of the word, so it is never called mispronounced."""


class Insertion(Struct, kw_only=True):
    start: Seconds
    end: Seconds
    kind: Literal["repetition", "filler", "other"]
    before: int
    """The index of the word that comes next; the number of words if none does."""


class Scores(Struct, kw_only=True):
    accuracy: float
    fluency: float
    prosody: float
    completeness: float
    total: float


class Quality(Struct, kw_only=True):
    snr_db: float
    clipping: float
    """The share of speech samples that are clipped, 0-1."""
    bandwidth_hz: float
    problems: list[Problem]


class Delivery(Struct, kw_only=True):
    """Pace and melody."""

    words_correct_per_minute: float
    syllables_per_second: float
    pitch_range_semitones: float | None
    monotone: bool
    pitch: list[tuple[Seconds, float]]
    """Time and hertz of voiced speech."""


class Result(Struct, kw_only=True):
    status: Literal["ok", "no_speech"]
    duration: Seconds
    scores: Scores | None
    words: list[Word]
    insertions: list[Insertion]
    expected_errors: dict[str, float]
    opportunities: dict[str, int]
    detected: list[str]
    quality: Quality
    delivery: Delivery | None
    text: str | None = None
    """What the words' spans refer to, if no one text was given: a transcript, or a choice."""
    choice: int | None = None
    """Which of the `choices` was said; null if none was, when `text` is only the nearest."""
    p_choices: list[float] | None = None
    """The probability of each of them. What is left of 1 is that none was said."""
    expert_calibrated: bool = True
    """False if the pack had no experts' marks: scores then say only how unlike natives it was."""
