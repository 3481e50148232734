"""What an engine says about a stream."""

from msgspec import Struct

from accentor_protos.errors import ErrorCode
from accentor_protos.results import Insertion, Phone, Result, Scores, Seconds, Word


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


class Utterance(Event, tag="utterance", kw_only=True):
    result: Result


class Cancelled(Event, tag="cancelled", kw_only=True):
    pass


class Error(Event, tag="error", kw_only=True):
    code: ErrorCode
    retryable: bool
    message: str
