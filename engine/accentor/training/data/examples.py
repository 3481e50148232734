"""The head's training data: the evidence that a stream gives, beside what is known to be true."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from accentor.acoustic.talker import MeanState
from accentor.arrays import Floats, Ints
from accentor.lexicon.phones import PRIMARY, Pronunciation
from accentor.lexicon.tokens import Token
from accentor.scoring.analysis import Analysis, PartAnalysis
from accentor.scoring.evidence import DELETED, STRESS, SUBSTITUTED, profile
from accentor.scoring.impression import Impression
from accentor.scoring.stress import stress_margin
from accentor.training.corpus import UTTERANCE_MARKS, Label, MarkedWord
from accentor.training.data.counterfactuals import open_counterfactuals
from accentor.training.data.hearing import Hearing, Listener, open_vocabulary
from accentor.training.data.labels import WELL_SAID, marks_for
from accentor.training.data.takes import Take
from accentor.training.stages import keep

PHONE_MARK, PHONE_WRONG, WORD_MARK, WORD_WRONG, CHANGED, STRESS_MARGIN = range(6)
"""The columns of `truth`. Marks are 0-1, and NaN is unknown."""
UNCHANGED, ONE_PHONE_AWAY, OTHERWISE = range(3)
"""`CHANGED`: the reference is what was said; a real word that near it; or anything else."""
_BADLY_SAID = 0.8  # of 2
_MISPRONOUNCED = 6  # of 10
_CLEARLY = 4.0  # log odds of a substitution
_CHANGED_SHARE, _LEXICAL_SHARE = 0.3, 0.3
_AGREED = 0.05  # of a doubtful recording's phones, and one more, may be off the path


@dataclass(frozen=True)
class Example:
    """One take against one reference. Arrays have one row a phone."""

    native: bool
    fold: int
    calibrates: bool
    clean: bool
    """The recording is as it was made."""
    faithful: bool
    """The reference is what the speaker meant to say."""
    omitted: int
    """Words that were not found."""
    features: Floats
    pooled: Floats
    phones: Ints
    tokens: Ints
    truth: Floats
    utterance: Floats
    """(4,): accuracy, fluency, prosody and total, 0-1."""
    impression: Floats
    """The take's `Impression.summary`."""
    mean_state: Floats
    talker_db: float
    """As `Take` has it."""


def make_examples(out: Path, takes: Sequence[Take], listener: Listener) -> Path:
    """A stage."""
    examples = [each for take in takes for each in ExampleMaker(take, listener).examples()]
    return keep(examples, out / "examples.pickle")


class ExampleMaker:
    def __init__(self, take: Take, listener: Listener) -> None:
        self._take, self._recording, self._rng = take, take.recording, take.rng("reference")
        self._hearing, self._errors = (
            Hearing(take, listener),
            open_counterfactuals(listener.language),
        )
        self._phones = self._hearing.language.phones
        self._rules = open_vocabulary(listener.language).rules
        self._impression, self._mean_state = Impression(), MeanState()

    def examples(self) -> Iterator[Example]:
        """As it was read, and with some words changed: to real ones, and to made-up ones."""
        hearing, marked = self._hearing, self._recording.marked_words
        tokens = hearing.tokens(self._recording)
        # Callers give phones or only text, so the head must know both.
        if marked and self._rng.random() < 0.6:
            tokens = hearing.language.tokens_from_words([(w.text, w.phones) for w in marked])
        analyses = hearing.follow(tokens)
        omitted, plain = len(tokens) - len(analyses), _plain(analyses)
        slips = sum(each.phones * (_AGREED + each.matched - 1) for each in analyses)
        if not plain or (self._recording.doubtful and (omitted or slips < -1)):
            return
        self._impression.hear(hearing.looks)
        for look in hearing.looks:
            self._mean_state.hear(look)
        yield self._example(plain, {}, omitted)
        for real in (True, False):
            altered, changed = self._alter(tokens, plain, real)
            if changed and (found := _plain(hearing.follow(altered))):
                yield self._example(found, changed, 0)

    def _alter(
        self, tokens: Sequence[Token], analyses: Sequence[Analysis], real: bool
    ) -> tuple[list[Token], dict[int, Pronunciation]]:
        """A reference with some well-said words changed, and what was said in their places."""
        # A made-up word keeps the spelling of what was said, which makes that a lexical error; or
        # no word has any, since one that alone had none would give itself away.
        spelt = real or self._rng.random() < _LEXICAL_SHARE
        altered = [token if spelt else _unspelt(token) for token in tokens]
        changed, marked, rng = {}, self._recording.marked_words, self._rng
        for analysis in analyses:
            index, said = analysis.token, analysis.parts[0].pronunciation
            sure = not self._splices_in(analysis)
            sure &= not marked or min(marked[index].phone_scores) >= WELL_SAID - 0.2
            wanted = sure and rng.random() < max(_CHANGED_SHARE, 1 / len(tokens))
            if wanted and (near := self._errors.near_word(said, real, rng)):
                if spelt and not real:
                    near = replace(near, spelling=analysis.parts[0].word.spelling)
                altered[index], changed[index] = replace(tokens[index], readings=((near,),)), said
        return altered, changed

    def _example(
        self, analyses: Sequence[Analysis], changed: dict[int, Pronunciation], omitted: int
    ) -> Example:
        recording, parts = self._recording, [analysis.parts[0] for analysis in analyses]
        faithful, marks = not (changed or recording.splices), recording.marks
        utterance = [
            _consensus(getattr(marks, name), getattr(marks, f"{name}_marks")) if marks else 1.0
            for name in UTTERANCE_MARKS
        ]
        return Example(
            recording.native,
            recording.fold,
            recording.calibrates,
            not self._take.variant,
            faithful,
            omitted,
            np.concatenate([part.features for part in parts]),
            np.concatenate([part.pooled for part in parts], dtype=np.float16),
            np.concatenate([part.pronunciation.phones for part in parts]),
            np.repeat([each.token for each in analyses], [len(part.bounds) for part in parts]),
            np.concatenate([self._truth(each, changed.get(each.token)) for each in analyses]),
            np.array(utterance) * (1 if faithful else np.nan),
            self._impression.summary().astype(np.float32),
            np.array(self._mean_state.value(), np.float16),
            self._take.talker_db,
        )

    def _truth(self, analysis: Analysis, said: Pronunciation | None) -> Floats:
        part, splices = analysis.parts[0], self._splices_in(analysis)
        expected = part.pronunciation
        truth = np.full((len(expected.phones), STRESS_MARGIN + 1), np.nan, np.float32)
        truth[:, CHANGED] = UNCHANGED
        if said is not None:
            truth[:, PHONE_WRONG] = wrong = self._errors.wrong_phones(expected, said.phones)
            near = (
                sum(wrong) == 1
                and abs(len(wrong) - len(said.phones)) < 2
                and part.word.source == "lexicon"
            )
            truth[:, WORD_WRONG], truth[:, CHANGED] = 1, ONE_PHONE_AWAY if near else OTHERWISE
        elif splices:
            heard, middles = list(expected.phones), part.bounds.mean(axis=1) * self._take.speed
            for splice in splices:
                heard[np.abs(middles - (splice.start + splice.end) / 2).argmin()] = splice.phone
            truth[:, PHONE_WRONG] = wrong = self._errors.wrong_phones(expected, heard)
            truth[:, WORD_WRONG], truth[:, CHANGED] = any(wrong), OTHERWISE
        elif self._recording.native:
            truth[:, [PHONE_MARK, WORD_MARK]], truth[:, [PHONE_WRONG, WORD_WRONG]] = 1, 0
            margin = stress_margin(expected, part.features[:, STRESS], self._phones.vowels)
            truth[0, STRESS_MARGIN] = np.nan if margin is None else margin[0]
        else:
            self._mark(truth, part, self._recording.marked_words[analysis.token])
        if said is None and (self._recording.marks or self._recording.doubtful):
            self._unlabel_accent(truth, part.features, expected.phones)
        return truth

    def _mark(self, truth: Floats, part: PartAnalysis, word: MarkedWord) -> None:
        expected = part.pronunciation.phones
        marks = np.array(marks_for(expected, word.phones, word.phone_scores, self._phones), float)
        truth[:, PHONE_MARK] = marks / 2
        truth[marks >= WELL_SAID, PHONE_WRONG], truth[marks <= _BADLY_SAID, PHONE_WRONG] = 0, 1
        truth[:, WORD_MARK] = _consensus(word.accuracy, word.accuracy_marks)
        truth[:, WORD_WRONG] = word.accuracy <= _MISPRONOUNCED

    def _unlabel_accent(self, truth: Floats, features: Floats, expected: tuple[int, ...]) -> None:
        """Experts often pass "sink" for think and "be" for beer, and a doubtful voice may say them.

        That must not teach that the θ or the r was there. Natives drop other sounds as freely.
        """
        is_r = np.isin(expected, list(self._phones.having(["liquid", "rhotic"])))
        plain = is_r & (features[:, DELETED] > 0)
        for row in np.flatnonzero(features[:, SUBSTITUTED] > _CLEARLY):
            (variants,), _ = self._rules.variants(Pronunciation((expected[row],), (PRIMARY,)))
            heard = profile(features[row]).argmax()
            plain[row] |= any(each.phone == heard and each.rule is not None for each in variants)
        if (passed := plain & (truth[:, PHONE_WRONG] != 1)).any():
            truth[passed, PHONE_WRONG] = np.nan
            truth[truth[:, WORD_WRONG] == 0, WORD_WRONG] = np.nan

    def _splices_in(self, analysis: Analysis) -> list[Label]:
        start, end = (2 * self._take.speed * each for each in (analysis.start, analysis.end))
        return [each for each in self._recording.splices if start <= each.start + each.end < end]


def _plain(analyses: Sequence[Analysis]) -> list[Analysis]:
    return [e for e in analyses if len(e.parts) == 1 and e.parts[0].word.source != "guessed"]


def _unspelt(token: Token) -> Token:
    readings = tuple(tuple(replace(w, spelling="") for w in each) for each in token.readings)
    return replace(token, readings=readings)


def _consensus(median: float, marks: Sequence[float]) -> float:
    """The mean of the experts is less noisy than their median, which sets the scale."""
    return (median + float(np.mean(marks or median))) / 20
