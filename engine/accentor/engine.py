"""The engine: a pack's models for one front end."""

import copy
from collections.abc import Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from accentor.assessment.assessor import Assessor
from accentor.assessment.choice import ChoiceAssessment
from accentor.assessment.free_speech import FreeSpeechAssessment
from accentor.assessment.scripted import ScriptedAssessment
from accentor.audio.intake import check_length
from accentor.audio.segmenter import Segmenter
from accentor.pack import Models, Vocabulary, find_pack, reading_pack
from accentor.recognition.loading import RecogniserChoice, RecogniserLoader
from accentor.rehearsal import rehearse
from accentor.scoring.tendencies import NativeRates
from accentor.stream import Stream, encode_together
from accentor_protos.errors import AccentorError
from accentor_protos.events import Event, Utterance
from accentor_protos.requests import Options, ReferenceWord
from accentor_protos.results import Result

Words = Sequence[tuple[str, Sequence[str] | None]]
"""Each word's text, and its phones in ARPAbet or IPA, or None to look them up."""


class Engine:
    """Immutable, and safe to share between threads."""

    def __init__(
        self, pack: str | PathLike[str], features: str | None, recogniser: RecogniserChoice = None
    ) -> None:
        self._folder, manifest = find_pack(pack)
        self.pack_name, self.available_features = manifest.name, tuple(manifest.features)
        self._manifest = manifest
        self.load_recogniser = RecogniserLoader(recogniser, manifest.language)
        """Free speech calls this itself; call it first to keep the first stream from waiting."""
        with reading_pack(self._folder):
            self.vocabulary = Vocabulary(self._folder)
        self._load_models(features)

    def _load_models(self, features: str | None) -> None:
        self.features, setup = self._manifest.choose(features)
        files = self._manifest.files(self._folder, self.features)
        self.native_rates = NativeRates.load(self._folder / self.features)
        with reading_pack(self._folder):
            self._models = Models(files, setup, self.vocabulary)

    @classmethod
    def load(
        cls,
        pack: str | PathLike[str] = "en-us",
        *,
        features: str | None = None,
        recogniser: RecogniserChoice = None,
    ) -> "Engine":
        """`pack` is a built-in pack's name or a folder; `features` defaults to its first."""
        return cls(pack, features, recogniser)

    def with_features(self, features: str) -> "Engine":
        """Another front end of the same pack. The two engines share the language's memory."""
        engine = copy.copy(self)
        engine._load_models(features)
        return engine

    def stream(
        self,
        text: str | None = None,
        *,
        words: Words | None = None,
        lexicon: str | PathLike[str] | None = None,
        **options: Any,
    ) -> Stream:
        """`open`, with the fields of `Options` by name."""
        listed = None if words is None else [ReferenceWord(*word) for word in words]  # type: ignore[arg-type]
        return self.open(Options(text=text, words=listed, **options), lexicon)

    def open(self, options: Options, lexicon: str | PathLike[str] | None = None) -> Stream:
        """Begin assessing a reading of a text, of words or of one of some choices; or free speech.

        `lexicon` is a file of the caller's own pronunciations.
        """
        if sum(each is not None for each in (options.text, options.words, options.choices)) > 1:
            raise AccentorError("bad_text", "give only one of `text`, `words` and `choices`")
        segmenter = Segmenter(options.rate, options.channels)
        return Stream(segmenter, self._models, self._assessor(options, lexicon), options)

    def _assessor(self, options: Options, lexicon: str | PathLike[str] | None) -> Assessor:
        language, models = self.vocabulary.language, self._models
        own = language.read_lexicon_file(Path(lexicon)) if lexicon else {}
        own |= language.parse_pronunciations(options.pronunciations or {})
        tokenize = partial(language.tokenize, pronunciations=own, accent=options.accent)
        if options.text is not None:
            return ScriptedAssessment(tokenize(options.text), models, options)
        if options.words is not None:
            words = [(word.text, word.phones) for word in options.words]
            tokens = language.tokens_from_words(words, pronunciations=own, accent=options.accent)
            return ScriptedAssessment(tokens, models, options)
        if options.choices is not None:
            return ChoiceAssessment(options.choices, tokenize, models, options)
        return FreeSpeechAssessment(self.load_recogniser(), tokenize, models, options)

    def score(self, audio: str | PathLike[str], text: str | None = None, **options: Any) -> Result:
        """Assess a whole file. `options` are those of `stream` that concern the reference."""
        events = self.events(audio, text, **options, live=False)
        return next(event.result for event in events if isinstance(event, Utterance))

    def events(
        self, audio: str | PathLike[str], text: str | None = None, **options: Any
    ) -> Iterator[Event]:
        """A file's events, as a stream with these `options` would give them, to the file's end."""
        from accentor.audio.files import AudioFile  # a server's workers are spared FFmpeg's memory

        with AudioFile(audio) as file:
            check_length(file.declared_seconds)
            stream = self.stream(
                text, rate=file.rate, channels=file.channels, endpoint=False, **options
            )
            for piece in file:
                yield from stream.feed(piece)
        yield from stream.finish()

    def prepare(self, streams: Sequence[Stream]) -> None:
        """Do together what the next `step` of each of these streams would do alone, for less CPU.

        It changes no event. If it fails, the streams are as they were.
        """
        encode_together(self._models.acoustic.encoder, streams, blocks=1)

    def warm_up(self) -> None:
        """Compile and load every stage, so that the first real stream is not kept waiting."""
        self.vocabulary.language.warm_up()
        rehearse(self._models)
