"""One of several answers. Each is followed as a text; the best fit alone is reported."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from msgspec.structs import replace

from accentor.acoustic.encoder import settled
from accentor.acoustic.frames import Look
from accentor.arrays import Floats
from accentor.assessment.announcer import Announcer
from accentor.assessment.endpoint import Progress, progress_through_text
from accentor.assessment.scripted import expected_words, open_transcript
from accentor.assessment.transcript import Transcript
from accentor.audio.grid import blocks_in
from accentor.audio.segmenter import Span
from accentor.lattice.contest import Contender
from accentor.lexicon import limits
from accentor.lexicon.tokens import Token
from accentor.pack import Models
from accentor.recognition.wording import Tokenize
from accentor.scoring.head import logistic
from accentor.scoring.verdicts import Judge
from accentor_protos.errors import AccentorError
from accentor_protos.events import ChoiceEvent, Event, ExpectedWord
from accentor_protos.requests import Options
from accentor_protos.results import Quality, Result

MAX_CHOICES = 16
MAX_CHARACTERS = 1000
"""In one choice."""
_BEHIND = 25.0  # in log score: a choice so far behind the leader is followed no further
_STEP = 36  # frames between such comparisons
_TEMPERATURE = 1.5  # of the contenders' scores
_ASIDE = 0.6  # seconds of other speech, such as "oh" or "please", that cast no doubt
_SAID_WEIGHTS = np.array([6.0, 1.3, -4.3, -1.4, -0.7, -4.6])
"""For `signs`: a logistic regression, which `bench.choices --split dev` fits."""
_HELD_LOOKS = blocks_in(20)


class _Choice:
    """Judging costs more than following, so it waits until this one leads."""

    def __init__(self, tokens: Sequence[Token], models: Models, options: Options) -> None:
        self.contender = Contender(models.vocabulary.texts.build(tokens, misread=False))
        self.unheard: list[tuple[list[Look], bool]] = []
        """Phrases, and whether a pause closed each."""
        self._transcript = cache(partial(open_transcript, tokens, models, options))

    def caught_up(self) -> Transcript:
        transcript = self._transcript()
        for looks, paused in self.unheard:
            for look in looks:
                transcript.hear(look)
            transcript.confirm(paused)
        self.unheard.clear()
        return transcript


class ChoiceAssessment:
    def __init__(
        self, choices: Sequence[str], tokenize: Tokenize, models: Models, options: Options
    ) -> None:
        if isinstance(choices, str) or not choices:
            raise AccentorError("bad_text", "`choices` is a list of one or more texts")
        limits.check_limit(len(choices), MAX_CHOICES, "the list", "choices")
        for text in choices:
            subject = f"the choice {limits.quoted(text)}"
            limits.check_limit(len(text), MAX_CHARACTERS, subject, "characters")
        self._texts, self._vocabulary = list(choices), models.vocabulary
        Judge([], *models.judging, options)  # a bad strictness is refused at once
        self._running = {
            index: _Choice(tokenize(text), models, options) for index, text in enumerate(choices)
        }
        self._scores = dict.fromkeys(self._running, 0.0)
        self._looks: list[Look] = []
        self._frames = 0

    def expected(self) -> list[ExpectedWord]:
        return []

    def hear(self, look: Look, at: float) -> list[Event]:
        self._looks.append(look)
        return []

    def close_phrase(self, phrase: Span, at: float) -> list[Event]:
        looks, self._looks = self._looks, []
        if not looks:
            return []
        table, redone = settled([each.frames.table for each in looks]), looks[0].redone
        for piece in np.array_split(table, max(len(table) // _STEP, 1)):
            self._follow(piece, redone)
            redone = 0
        self._scores = {i: each.contender.score(ended=True) for i, each in self._running.items()}
        for index, choice in self._running.items():
            choice.unheard.append((looks, not phrase.runs_on))
            if index == self._leader or sum(len(e) for e, _ in choice.unheard) > _HELD_LOOKS:
                choice.caught_up()  # the others, only to let frames go
        return []

    def progress(self) -> Progress:
        if self._looks or not self._frames:
            return Progress()
        return progress_through_text(self._running[self._leader].caught_up().follower)

    def finish(self, duration: float, quality: Quality, at: float) -> tuple[list[Event], Result]:
        chosen, text = self._running[self._leader].caught_up(), self._texts[self._leader]
        chosen.confirm(paused=True, ended=True)
        result = chosen.result(duration, quality)
        said = logistic(float(signs(result) @ _SAID_WEIGHTS)) if result.scores else 0.0
        index, shares = self._leader if said > 0.5 else None, self._shares(said)
        words = expected_words(chosen.follower.text.tokens, self._vocabulary.language.phones.ipa)
        events: list[Event] = [ChoiceEvent(at=at, index=index, text=text, words=words, p=shares)]
        announcer = Announcer(self._vocabulary.rules.names)
        for token in range(len(words) if result.scores else 0):
            events += announcer.word(chosen.verdict(token), True, at)
        events += announcer.insertions(result.insertions, at)
        return events, replace(result, text=text, choice=index, p_choices=shares)

    @property
    def _leader(self) -> int:
        return max(self._scores, key=self._scores.__getitem__)

    def _follow(self, table: Floats, redone: int) -> None:
        for choice in self._running.values():
            choice.contender.advance(table, self._frames, redone)
        self._frames += len(table) - redone
        so_far = {i: each.contender.score(ended=False) for i, each in self._running.items()}
        floor = max(so_far.values()) - _BEHIND
        self._running = {i: each for i, each in self._running.items() if so_far[i] > floor}

    def _shares(self, said: float) -> list[float]:
        scores = np.array([self._scores.get(i, -np.inf) for i in range(len(self._texts))])
        odds = np.exp((scores - scores.max()) / _TEMPERATURE)
        return (np.floor(1e4 * said * odds / odds.sum()) / 1e4).tolist()


def signs(result: Result) -> Floats:
    """Of whether the text was said. Any sentence holds something like a short answer."""
    assert result.scores
    said = [word for word in result.words if word.status != "omitted"]
    other = [each for each in result.insertions if each.kind == "other"]
    before, after = (
        sum(each.end - each.start for each in other if each.before == place)
        for place in (0, len(result.words))
    )
    own = sum((word.end or 0) - (word.start or 0) for word in said)
    aside = max(sum(each.end - each.start for each in other) - _ASIDE, 0)
    doubt = sum(word.p_error for word in said) / max(len(said), 1)
    clear = np.log1p(sum((1 - word.p_error) * len(word.phones) for word in said))
    drowned, amid = aside / (aside + own + 1e-3), min(before, after) > _ASIDE
    return np.array([result.scores.completeness / 100, clear, doubt, drowned, amid, 1])
