"""The pronunciations of single words, for one caller's accent and own pronunciations."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from accentor.lexicon.accents import Accent
from accentor.lexicon.dictionary import Dictionary, Entries
from accentor.lexicon.guesser import Guesser
from accentor.lexicon.phones import PhoneSet, Pronunciation
from accentor.lexicon.spelling import lower, without_accents
from accentor.lexicon.templates import Templates, concatenations
from accentor.lexicon.tokens import Source, SpokenWord
from accentor.lexicon.transcription import TranscriptionReader
from accentor_protos.errors import AccentorError

Reading = tuple[SpokenWord, ...]

_MAX_INITIALISM_LETTERS = 6
_USUAL_ACRONYM_LETTERS = 5
"""From this length, unknown capitals are more often said as a word than spelt out."""


@dataclass
class Pronouncer:
    phones: PhoneSet
    transcriptions: TranscriptionReader
    dictionary: Dictionary
    guesser: Guesser
    templates: Templates
    template_words: Entries
    accent: Accent | None
    given: Entries
    _words: dict[str, SpokenWord] = field(default_factory=dict)

    def lookup(self, spelling: str) -> Sequence[Pronunciation]:
        if spelling in self.given:
            return self.given[spelling]
        return self._widened(spelling, self.dictionary.lookup(spelling))

    def spelling(self, typed: str) -> str:
        """In lower case. In a dictionary that has the word with ı, as Turkish does, I is that."""
        if "I" in typed and self.lookup(dotless := lower(typed.replace("I", "ı"))):
            return dotless
        return lower(typed)

    def word(self, spelling: str) -> SpokenWord:
        if spelling not in self._words and not self.knows(spelling):
            guesses = self._widened(spelling, self.guesser.guess(spelling, self.lookup))
            self._words[spelling] = SpokenWord(spelling, guesses, "guessed")
        return self._words[spelling]

    def knows(self, spelling: str) -> bool:
        """Whether the word needs no guess. If so, `word` will not look it up again."""
        if spelling not in self._words and (found := self.lookup(spelling)):
            source: Source = "given" if spelling in self.given else "lexicon"
            self._words[spelling] = SpokenWord(spelling, tuple(found), source)
        return spelling in self._words and self._words[spelling].source != "guessed"

    def readings(self, typed: str, *, capitals_stand_out: bool) -> list[Reading]:
        """A run of letters as a word and, where its case suggests so, as letters or as parts."""
        spelling = self.spelling(typed)
        word = self.word(spelling)
        if word.source == "given" or len(typed) == 1:
            return [(word,)]
        known = word.source == "lexicon"
        capitals = next((i for i, c in enumerate(typed) if not c.isupper()), len(typed))
        ending = typed[capitals:].lower()
        if capitals > 1 and ending in self.guesser.suffixes:  # PDFs, NASA's
            stems = self.readings(typed[:capitals], capitals_stand_out=capitals_stand_out)
            inflected = [
                (*stem[:-1], self._inflected(stem[-1], ending)) if len(stem) > 1 else (word,)
                for stem in stems
            ]
            return [(word,), *inflected] if known else inflected
        in_capitals = not ending
        if not known and not self.guesser.is_pronounceable(spelling):
            spelt = self._spelt_out(spelling)
            return spelt if spelt and in_capitals else [*spelt, (word,)]
        if in_capitals and len(typed) <= _MAX_INITIALISM_LETTERS:
            if capitals_stand_out and not known and len(typed) < _USUAL_ACRONYM_LETTERS:
                return [*self._spelt_out(spelling), (word,)]
            if capitals_stand_out or not known:
                return [(word,), *self._spelt_out(spelling)]
        cuts = [i for i in range(1, len(typed)) if typed[i - 1].islower() and typed[i].isupper()]
        if cuts and not known:  # ChatGPT
            parts = (typed[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))
            in_parts = concatenations(self.readings(p, capitals_stand_out=True) for p in parts)
            return [(word,), *(tuple(replace(w, source="guessed") for w in r) for r in in_parts)]
        return [(word,)]

    def narrowed(self, word: SpokenWord, ruled_out: Iterable[str]) -> SpokenWord:
        """Without some of the dictionary's pronunciations, or what the accent makes of them."""
        wrong = [self.phones.parse(each.split()) for each in ruled_out]
        kept = [each for each in self.dictionary.lookup(word.spelling) if each not in wrong]
        if not (wrong and kept):
            return word
        right = self._widened(word.spelling, kept)
        rivals = tuple(each for each in wrong if each not in right)
        return replace(word, pronunciations=right, rivals=rivals)

    def transcribed(self, ipa: str) -> list[Reading]:
        """What stood between slashes, if it is one phone or plainly IPA: /usr/ is neither."""
        if ipa == ipa.lower() and (len(ipa) == 1 or not without_accents(ipa).isascii()):
            with suppress(AccentorError):
                return [(SpokenWord("", (self.transcriptions.read(ipa),), "given"),)]
        return []

    def say(self, words: Iterable[str]) -> Reading:
        """A template's words. `zero/oh` is either; `+s` adds a suffix to the word before.

        The reader never saw them spelt, so they have no spelling to be misled by.
        """
        reading: list[SpokenWord] = []
        for name in words:
            if name.startswith("+"):
                reading[-1] = self._inflected(reading[-1], name[1:])
                continue
            choices = [self._template_word(choice) for choice in name.split("/")]
            right = dict.fromkeys(each for choice in choices for each in choice.pronunciations)
            guessed = any(choice.source == "guessed" for choice in choices)
            reading.append(SpokenWord("", tuple(right), "guessed" if guessed else "lexicon"))
        return tuple(reading)

    def _widened(self, spelling: str, usual: Sequence[Pronunciation]) -> tuple[Pronunciation, ...]:
        if self.accent is None:
            return tuple(usual)
        return self.accent.widen(spelling, [*usual, *self.accent.own_words(spelling)])

    def _template_word(self, name: str) -> SpokenWord:
        if name not in self.template_words:
            return self.word(name)
        return SpokenWord("", self._widened(name, self.template_words[name]), "lexicon")

    def _spelt_out(self, spelling: str) -> list[Reading]:
        return [self.say(words) for words in self.templates.read("letters", spelling)]

    def _inflected(self, word: SpokenWord, ending: str) -> SpokenWord:
        suffix = self.guesser.suffixes[ending]
        inflected = (self.guesser.attach(each, suffix) for each in word.pronunciations)
        return SpokenWord("", tuple(inflected), word.source)
