"""From a word's analysis and the head's marks to what the learner is told."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from accentor.arrays import Floats
from accentor.audio.grid import FRAME_SECONDS, frame_to_seconds
from accentor.lattice import arcs as a
from accentor.lattice.route import Attempt
from accentor.lexicon.phones import Pronunciation
from accentor.lexicon.teaching import TaughtLanguage
from accentor.lexicon.tokens import Token
from accentor.scoring import head as h
from accentor.scoring.analysis import Analysis, PartAnalysis
from accentor.scoring.evidence import profile
from accentor.scoring.head import Calibration
from accentor.scoring.ramp import ramp
from accentor.scoring.stress import judge_stress
from accentor_protos.errors import AccentorError
from accentor_protos.requests import Options
from accentor_protos.results import UNCLEAR, Alternative, Phone, Syllable, Word

_GUESS_CEILING = 0.2  # of `p_error`, where the word or its pronunciation is itself a guess
_UNLIKE = 0.5  # of a guess's consonants are missing from what is no reading of it
# As `p_error` rises through the first values, the highest score falls through the second.
_WORD_CAP = (0.3, 0.8, 0.95), (100.0, 76.0, 55.0)
_PHONE_CAP = (0.0, 1.0), (85.0, 55.0)
_NEARLY_WORST = 0.6  # in a wrong word, phones this close to the worst are wrong too
_EXPLAINED = (0.4, 0.8)  # of the log odds against the word, by the errors that have a name
_ON_PATH_BONUS = 3.0
_LIKELY = 0.5  # of the posterior, for a sound to be named where no rule or spelling suggests it
_UNEXPECTED_PAUSE, _MISSING_PAUSE = 0.6, 0.05  # seconds
_SMALLEST_POSTERIOR = 0.001


@dataclass(frozen=True)
class Verdict:
    """A word of the result, and what the utterance's scores need from it."""

    word: Word
    attempt: Attempt | None = None
    matched: float = 0.0
    marks: tuple[float, ...] = ()
    """The head's accuracy, fluency, prosody and total around this word, 0-100."""
    capped_by: float = 0.0
    """The points that a confident error took from the head's mark."""
    rules: tuple[str, ...] = ()
    """Those that could have applied."""


_Outcome = tuple[list[str], str | None, str | None]
"""All that was said in a phone's place, what became of the phone itself, and the error."""


class _Judged(NamedTuple):
    p_error: float
    mark: float
    phones: list[Phone]
    heard: list[str]


class Judge:
    def __init__(
        self,
        tokens: Sequence[Token],
        language: TaughtLanguage,
        rule_names: Sequence[str],
        calibration: Calibration,
        options: Options,
    ) -> None:
        strictness, self._alternatives = options.strictness, options.alternatives
        self._all_letters = options.letters
        if strictness not in calibration.thresholds:
            choices = ", ".join(calibration.thresholds)
            raise AccentorError(
                "bad_option", f"strictness is {strictness!r}; choose from {choices}"
            )
        self._tokens, self._language, self._rule_names = tokens, language, rule_names
        self._calibration, self._threshold = calibration, calibration.thresholds[strictness]
        self._ipa, self._vowels = language.phones.ipa, language.phones.vowels
        having = language.phones.having
        self._true_consonants = having(["obstruent"]) | having(["nasal"])

    def omitted(self, index: int) -> Verdict:
        token = self._tokens[index]
        usual = [word.pronunciations[0] for word in token.readings[0]]
        phones = [
            [
                Phone(phone=self._ipa[p], start=None, end=None, score=0.0, heard=None, error=None)
                for p in each.phones
            ]
            for each in usual
        ]
        word = Word(
            index=index, text=token.text, span=token.span, start=None, end=None,
            score=0.0, status="omitted",
            p_error=0.0, p_accent=0.0, p_lexical=0.0, p_other=0.0, p_rules={},
            heard=[], phones=[phone for each in phones for phone in each],
            guessed=any(word.source == "guessed" for word in token.readings[0]),
            syllables=[s for each in map(self._syllables, usual, phones) for s in each],
        )  # fmt: skip
        return Verdict(word)

    def __call__(
        self, analysis: Analysis, marks: Sequence[Floats], doubted: bool = False
    ) -> Verdict:
        """`marks` is the head's output for each part. A `doubted` word may be another."""
        token, parts = self._tokens[analysis.token], analysis.parts
        judged = [self._part(*pair, doubted) for pair in zip(parts, marks, strict=True)]
        worst = max(range(len(parts)), key=lambda index: judged[index].p_error)
        p_error, mark = judged[worst].p_error, min(each.mark for each in judged)
        score = min(mark, float(np.interp(p_error, *_WORD_CAP)))
        phones = [phone for each in judged for phone in each.phones]
        if self._all_letters or any(phone.error for phone in phones):
            self._coach(token, parts, phones)
        p_accent, p_lexical, p_other, p_rules = self._split(p_error, parts[worst])
        word = Word(
            index=analysis.token, text=token.text, span=token.span,
            start=frame_to_seconds(analysis.start),
            end=frame_to_seconds(analysis.end),
            score=round(score, 1),
            status="mispronounced" if p_error >= self._threshold else "ok",
            p_error=round(p_accent + p_lexical + p_other, 4),
            p_accent=p_accent, p_lexical=p_lexical, p_other=p_other, p_rules=p_rules,
            heard=[phone for each in judged for phone in each.heard], phones=phones,
            guessed=any(part.word.source == "guessed" for part in parts),
            syllables=[
                syllable
                for part, each in zip(parts, judged, strict=True)
                for syllable in self._syllables(part.pronunciation, each.phones)
            ],
            stress=judge_stress(parts, self._vowels, self._calibration.stress_margin),
            pause_before=self._pause(analysis),
        )  # fmt: skip
        return Verdict(
            word,
            analysis.attempt,
            analysis.matched,
            tuple(100 * value for value in marks[-1][0, h.ACCURACY :].tolist()),
            mark - score,
            tuple({self._rule_names[rule] for part in parts for rule in part.rule_posteriors}),
        )

    def _part(self, part: PartAnalysis, marks: Floats, doubted: bool) -> _Judged:
        rows = marks.tolist()
        p_error = self._calibration.probability(rows[0][h.WORD_WRONG])
        if doubted or (part.word.source == "guessed" and self._could_be_a_reading(part)):
            p_error = min(p_error, _GUESS_CEILING, 0.9 * self._threshold)
        slips = part.slips.tolist()
        blame = [
            self._calibration.probability(row[h.PHONE_WRONG] + _ON_PATH_BONUS * on_path)
            for row, (_, _, on_path) in zip(rows, slips, strict=True)
        ]
        wrong_from = _NEARLY_WORST * max(blame) if p_error >= self._threshold else math.inf
        phones, heard = [], []
        for slot, (start, end) in enumerate(part.bounds.tolist()):
            expected = self._ipa[part.pronunciation.phones[slot]]
            score = 100 * rows[slot][h.PHONE_MARK]
            outcome: _Outcome = [expected], expected, None
            if blame[slot] >= wrong_from:
                score = min(score, ramp(p_error, *_PHONE_CAP))
                outcome = self._slip(part, slot, *slips[slot][:2])
            said, own, error = outcome
            heard += said
            phones.append(
                Phone(
                    phone=expected, start=frame_to_seconds(start), end=frame_to_seconds(end),
                    score=round(score, 1), heard=own, error=error,
                    alternatives=self._likeliest(part, slot) if self._alternatives else None,
                )
            )  # fmt: skip
        return _Judged(p_error, 100 * rows[0][h.WORD_MARK], phones, heard)

    def _could_be_a_reading(self, part: PartAnalysis) -> bool:
        """Readings of one spelling differ in their vowels, and in few of their consonants."""
        slipped = zip(part.pronunciation.phones, part.slips[:, 2].tolist(), strict=True)
        consonants = [off for phone, off in slipped if phone not in self._vowels]
        return sum(consonants) < max(_UNLIKE * len(consonants), 2)

    def _likeliest(self, part: PartAnalysis, slot: int) -> list[Alternative]:
        shares = _posteriors(part, slot)
        order = np.argsort(-shares)[: self._alternatives].tolist()
        return [Alternative(self._ipa[p], round(float(shares[p]), 4)) for p in order]

    def _coach(self, token: Token, parts: Sequence[PartAnalysis], phones: list[Phone]) -> None:
        spoken = [(part.word.spelling, part.pronunciation) for part in parts]
        spans = self._language.typed_letters(token.text, spoken)
        for phone, letters in zip(phones, spans, strict=True):
            if phone.error or self._all_letters:
                phone.letters = letters
            if phone.error:
                phone.tip = self._language.tips.advise(phone.phone, phone.heard, phone.error)

    def _slip(self, part: PartAnalysis, slot: int, index: int, phone: int) -> _Outcome:
        arc, expected = part.arcs[index], self._ipa[part.pronunciation.phones[slot]]
        error = "other" if arc["kind"] == a.OTHER else "lexical"
        error = error if arc["rule"] == a.NO_RULE else self._rule_names[arc["rule"]]
        if arc["effect"] == a.DELETE:
            return [], None, error
        if arc["effect"] == a.SUBSTITUTE:
            if arc["rule"] == a.NO_RULE and not self._could_stand_in(part, slot, phone, error):
                return [expected], expected, UNCLEAR
            return [self._ipa[phone]], self._ipa[phone], error
        both = [self._ipa[phone], expected]
        return both if arc["slot"] == slot else both[::-1], expected, error

    def _could_stand_in(self, part: PartAnalysis, slot: int, phone: int, error: str) -> bool:
        """A vowel in a true consonant's place, or the reverse, means that the word has slipped."""
        pair = {phone, part.pronunciation.phones[slot]}
        likely = error == "lexical" or _posteriors(part, slot)[phone] >= _LIKELY
        return likely and not (pair & self._vowels and pair & self._true_consonants)

    def _split(
        self, p_error: float, part: PartAnalysis
    ) -> tuple[float, float, float, dict[str, float]]:
        """Share the calibrated probability as the lattice shares its own."""
        right, accent, lexical, other = (part.types + 1e-300).tolist()
        wrong = accent + lexical + other
        scale = p_error / wrong
        p_rules = {
            self._rule_names[rule]: round(min(count * scale, p_error), 4)
            for rule, count in part.rule_posteriors.items()
            if count * scale >= _SMALLEST_POSTERIOR
        }
        # A second, smaller slip puts a path among the others, but does not undo the named error.
        explained = math.log1p((accent + lexical) / right) / math.log1p(wrong / right)
        claimed = other * ramp(explained, _EXPLAINED, (0, 1))
        named = scale * (accent + lexical + claimed) / (accent + lexical)
        accent, lexical = round(accent * named, 4), round(lexical * named, 4)
        other = round((other - claimed) * scale, 4)
        return accent, lexical, max(min(other, round(1 - accent - lexical, 4)), 0.0), p_rules

    def _syllables(self, pronunciation: Pronunciation, phones: Sequence[Phone]) -> list[Syllable]:
        groups = [phones[start:end] for start, end in self._language.syllables(pronunciation)]
        return [
            Syllable(
                phones=[phone.phone for phone in group],
                start=group[0].start,
                end=group[-1].end,
                score=round(sum(phone.score for phone in group) / len(group), 1),
            )
            for group in groups
        ]

    def _pause(self, analysis: Analysis) -> Literal["unexpected", "missing"] | None:
        if analysis.gap is None:
            return None
        seconds, written = (
            analysis.gap * FRAME_SECONDS,
            self._tokens[analysis.token - 1].break_after,
        )
        if written == "none" and seconds >= _UNEXPECTED_PAUSE:
            return "unexpected"
        return "missing" if written == "sentence" and seconds < _MISSING_PAUSE else None


def _posteriors(part: PartAnalysis, slot: int) -> Floats:
    """(phones,), summing to 1: which was said in this place."""
    odds = np.exp(profile(part.features[slot]), dtype=float)
    return odds / odds.sum()
