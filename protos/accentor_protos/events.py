"""What an engine says about a stream."""

from typing import Literal

from msgspec import Struct

from accentor_protos.errors import ErrorCode
from accentor_protos.profiles import Profile, Recent
from accentor_protos.results import Insertion, Phone, Result, Scores, Seconds, Word
from accentor_protos.tendencies import Counts, Tendency


class Event(Struct, kw_only=True, tag_field="type", omit_defaults=True):
    at: Seconds
    """The end of the block of audio that decided the event."""
    stream: str | None = None
    """The client's name for the stream; absent from an embedded engine's events."""

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class ExpectedWord(Struct, kw_only=True):
    index: int
    text: str
    span: tuple[int, int] | None
    phones: list[str]
    guessed: bool


class Started(Event, tag="started", kw_only=True):
    words: list[ExpectedWord]
    window: int | None = None
    """The bytes of audio that a client may have unacknowledged."""


class Ack(Event, tag="ack", kw_only=True):
    """Audio up to and including `seq` is processed; -1 before any is. Repeated as a heartbeat."""

    seq: int


class TranscriptEvent(Event, tag="transcript", kw_only=True):
    """A phrase of free speech. Its words' verdicts follow."""

    text: str
    """Joined as they come, these make the result's `text`, to which the spans refer."""
    words: list[ExpectedWord]


class ChoiceEvent(Event, tag="choice", kw_only=True):
    """Which answer was said. Its words' verdicts follow."""

    index: int | None
    """Null if none was; `text` is then only the nearest."""
    text: str
    words: list[ExpectedWord]
    p: list[float] = []
    """The probability of each choice. What is left of 1 is that none was said."""


class PhoneEvent(Event, tag="phone", kw_only=True):
    """A provisional verdict, given while its word is still being said."""

    word_index: int
    phone_index: int
    phone: Phone


class WordEvent(Event, tag="word", kw_only=True):
    word: Word
    revision: int
    final: bool
    scores: Scores | None
    expected_errors: dict[str, float]


class InsertionEvent(Event, tag="insertion", kw_only=True):
    insertion: Insertion


class TendencyEvent(Event, tag="tendency", kw_only=True):
    """A learner's totals under this stream's model, with this utterance. It comes next."""

    learner: str
    counts: Counts
    tendencies: list[Tendency]
    recent: Recent | None = None


class Utterance(Event, tag="utterance", kw_only=True):
    result: Result
    utterance_id: str | None = None
    """As given in `start`. A replayed utterance has the same one."""


class Cancelled(Event, tag="cancelled", kw_only=True):
    pass


class Error(Event, tag="error", kw_only=True):
    code: ErrorCode
    retryable: bool
    message: str


class Model(Struct, kw_only=True, frozen=True):
    pack: str
    features: str


class Limits(Struct, kw_only=True, frozen=True):
    message_bytes: int
    streams_per_connection: int
    idle_seconds: float


class Info(Struct, kw_only=True, tag_field="type", tag="info"):
    """The answer to `info`: the one message that is about the engine and not a stream."""

    protocol: int
    version: str
    status: Literal["ready", "recovering", "draining"]
    models: list[Model]
    """What `start` may choose from; the first that matches is used."""
    streams: int
    capacity: int
    limits: Limits


TERMINAL = (Utterance, Cancelled, Error)
Reply = (
    Started
    | Ack
    | TranscriptEvent
    | ChoiceEvent
    | PhoneEvent
    | WordEvent
    | InsertionEvent
    | TendencyEvent
    | Utterance
    | Cancelled
    | Error
    | Info
    | Profile
)
