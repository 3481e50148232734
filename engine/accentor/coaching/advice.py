"""A result as a teacher would put it: what is most worth mending, and what was measured."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from accentor_protos.coaching import Advice, Point, PointKind
from accentor_protos.profiles import ANOTHER_TEXT_BELOW
from accentor_protos.results import UNCLEAR, Phone, Result, Scores, Word

GOOD_FROM = 80
"""A score under this is always explained."""
_UNSURE = (0.35, 0.75)  # of `p_error`
_PAUSE_SECONDS = 0.25
_SLOW_BELOW = 3.0  # syllables a second
_NARROW_BELOW = 4.0  # semitones
_OF_WORDS = ("omitted", "sound", "misread", "unclear")
_NAMED_WORDS = 3
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_RECORDING = {
    "noisy": "The recording is noisy, so the verdicts are less sure. Try a quieter place.",
    "clipped": "The recording is too loud. Move back from the microphone.",
    "narrowband": "The microphone misses high sounds, so hisses are hard to tell apart.",
    "other_talker": "Someone else can be heard, so the verdicts are less sure.",
}

_Weighed = Iterator[tuple[float, Point]]
"""A weight of 1 is one word that is surely wrong."""


def advise(result: Result, text: str | None, keywords: Mapping[str, str]) -> Advice:
    """`text` is the reference. `keywords` has an everyday word for each phone."""
    faults = [
        Point(kind="recording", message=_RECORDING[each], words=[])
        for each in result.quality.problems
        if each in _RECORDING
    ]
    scores, words = result.scores, result.words
    if scores is None:
        return Advice(summary="No speech was heard.", points=faults, unsure=[])
    if scores.accuracy < ANOTHER_TEXT_BELOW and len(words) > 1:
        message = "Listen to the text, then read exactly its words."
        points = [*faults, Point(kind="another_text", message=message, words=[])]
        return Advice(summary="That did not sound like this text.", points=points, unsure=[])
    weighed = [*_omissions(words), *_errors(words, scores, keywords), *_stresses(words)]
    if len(words) > 1:
        weighed += _fluency(result, scores, result.text or text or "")
        weighed += _melody(result, scores)
    if not weighed and min(scores.total, scores.completeness) < GOOD_FROM:
        weighed.append((0, _least_clear(words)))
    weighed += [(1.5, fault) for fault in faults]
    points = [point for _, point in sorted(weighed, key=lambda each: -each[0])]
    faulty = {word.index for word in words if word.status != "ok"}
    if lead := next((p for p in points if p.kind in _OF_WORDS and faulty & set(p.words)), None):
        points.sort(key=lambda point: point is not lead)  # the summary speaks of those words
    unsure = [word.index for word in words if _is_unsure(word)]
    return Advice(summary=_summary(words, scores, points), points=points, unsure=unsure)


def _summary(words: Sequence[Word], scores: Scores, points: Sequence[Point]) -> str:
    wrong = sum(word.status == "mispronounced" for word in words)
    omitted = sum(word.status == "omitted" for word in words)
    to_mend = any(point.kind != "recording" for point in points)
    if len(words) == 1:
        return "Not quite." if wrong or omitted else "Nearly." if to_mend else "That was right."
    if wrong or omitted:
        parts = [(wrong, "to work on"), (omitted, "not heard")]
        return ", and ".join(f"{n} word{'s' * (n > 1)} {what}" for n, what in parts if n) + "."
    if not to_mend:
        return "Every word was right."
    if scores.total < GOOD_FROM:
        return "No word was plainly wrong, but the whole can sound more natural."
    return "The sounds were right. Here is how to polish it."


def _omissions(words: Sequence[Word]) -> _Weighed:
    if omitted := [word for word in words if word.status == "omitted"]:
        message = f"{_named(omitted)} {'were' if omitted[1:] else 'was'} not heard."
        yield 0.9 * len(omitted), _point("omitted", message, omitted)


def _errors(words: Sequence[Word], scores: Scores, keywords: Mapping[str, str]) -> _Weighed:
    wrong = [word for word in words if word.status == "mispronounced"]
    by_sound: dict[str, list[tuple[Word, Phone]]] = defaultdict(list)
    for word in wrong:
        phones = [phone for phone in word.phones if phone.error]
        if any(phone.error == "lexical" for phone in phones):
            message = f"“{word.text}” is not said the way it is spelt. Listen to it first."
            yield word.p_error, _point("misread", message, [word], unsure=_is_unsure(word))
        elif not 0 < len(phones) <= max(2, len(word.phones) // 3):  # or no one sound is to blame
            message = f"“{word.text}” was unclear. Listen to it, then say it slowly."
            yield 0.8 * word.p_error, _point("unclear", message, [word], unsure=_is_unsure(word))
        else:
            for phone in phones:
                by_sound[phone.phone].append((word, phone))
    for symbol, errors in by_sound.items():
        weight = sum(word.p_error / sum(bool(p.error) for p in word.phones) for word, _ in errors)
        yield weight, _sound(symbol, errors, keywords)
    doubted = [word for word in words if word.doubted]
    if doubted:
        message = f"It was hard to tell whether you said {_named(doubted)}."
        yield 0.4, _point("unclear", message, doubted, unsure=True)
    elif not wrong and scores.accuracy < GOOD_FROM:
        yield _shortfall(scores.accuracy), _least_clear(words)


def _sound(symbol: str, errors: Sequence[tuple[Word, Phone]], keywords: Mapping[str, str]) -> Point:
    def named(phone: str) -> str:
        return f"/{phone}/" + (f" as in “{keywords[phone]}”" if phone in keywords else "")

    slips = Counter((phone.heard, phone.error == UNCLEAR) for _, phone in errors)
    (((heard, is_unclear), _),) = slips.most_common(1)
    words = list({word.index: word for word, _ in errors}.values())
    unsure = all(map(_is_unsure, words))
    if is_unclear:
        fault = "may have been unclear" if unsure else "was unclear"
    elif heard is None:
        fault = "may have been left out" if unsure else "was left out"
    elif heard == symbol:
        fault = f"{'may have had' if unsure else 'had'} an extra sound beside it"
    else:
        fault = f"{'may have sounded' if unsure else 'sounded'} like {named(heard)}"
    point = _point("sound", f"The /{symbol}/ in {_named(words)} {fault}.", words, unsure=unsure)
    point.phone, point.heard = symbol, heard
    return point


def _least_clear(words: Sequence[Word]) -> Point:
    said = sorted((word for word in words if word.status == "ok"), key=lambda word: word.score)
    weakest = [word for word in said[:2] if word.score < 95]
    if not weakest:
        message = "No one word stood out, but the accent was noticeable. Copy the model voice."
        return _point("unclear", message, [], unsure=True)
    message = f"{_named(weakest)} passed, but could be clearer. Compare with the model voice."
    return _point("unclear", message, weakest, unsure=True)


def _stresses(words: Sequence[Word]) -> _Weighed:
    for word in words:
        if (stress := word.stress) and stress.wrong:
            right, heard = (_ordinal(each) for each in (stress.expected, stress.heard))
            message = f"Stress the {right} syllable of “{word.text}”, not the {heard}."
            yield 0.7, _point("stress", message, [word])


def _fluency(result: Result, scores: Scores, text: str) -> _Weighed:
    is_low, found = scores.fluency < GOOD_FROM, []
    said = [word for word in result.words if word.status != "omitted"]
    pauses = {
        word.index: gap
        for before, word in pairwise(said)
        if (gap := (word.start or 0) - (before.end or 0)) >= _PAUSE_SECONDS
        and (word.pause_before == "unexpected" or (is_low and _is_joined(before, word, text)))
    }
    if pauses:
        late = [word for word in said if word.index in pauses]
        length = f"{'up to ' * (len(late) > 1)}{max(pauses.values()):.1f} s"
        found.append(_point("pause", f"You paused for {length} before {_named(late)}.", late))
    after_insertion = {each.before for each in result.insertions}
    if late := [word for word in result.words[1:] if word.index in after_insertion]:
        message = f"You hesitated or started again before {_named(late)}."
        found.append(_point("hesitation", message, late))
    pace = result.delivery.syllables_per_second if result.delivery else _SLOW_BELOW
    slowest = _slowest(said)
    if is_low and pace < _SLOW_BELOW:
        message = f"Your pace was {pace:.1f} syllables a second; fluent reading has about 4."
        found.append(_point("pace", f"{message} Slowest: {_named(slowest)}.", slowest))
    if is_low and not found:
        message = "There was no long pause, but the words could run together more."
        found.append(_point("rhythm", f"{message} Slowest: {_named(slowest)}.", slowest))
    for rank, point in enumerate(found, 1):
        yield (0.3 + _shortfall(scores.fluency)) / rank, point


def _melody(result: Result, scores: Scores) -> _Weighed:
    is_low, delivery = scores.prosody < GOOD_FROM, result.delivery
    reach = delivery.pitch_range_semitones if delivery else None
    if delivery and reach is not None and (delivery.monotone or (is_low and reach < _NARROW_BELOW)):
        message = f"Your pitch moved by only {reach:.1f} semitones. Let it rise and fall more."
        yield 0.3 + _shortfall(scores.prosody), _point("pitch", message, [])
    elif is_low and scores.fluency >= GOOD_FROM and not any(_stresses(result.words)):
        message = "The melody was a little off, with no one cause. Copy the model voice's tune."
        yield _shortfall(scores.prosody), _point("rhythm", message, [], unsure=True)


def _slowest(said: Sequence[Word]) -> list[Word]:
    def seconds_a_phone(word: Word) -> float:  # a short word is slower by nature
        return ((word.end or 0) - (word.start or 0)) / (len(word.phones) + 1)

    return sorted(said[:-1] or said, key=seconds_a_phone)[-2:]  # natives linger on the last too


def _is_joined(before: Word, word: Word, text: str) -> bool:
    """Only spaces lie between them."""
    return bool(before.span and word.span and text[before.span[1] : word.span[0]].isspace())


def _is_unsure(word: Word) -> bool:
    low, high = _UNSURE
    return word.status != "omitted" and (
        word.doubted or (word.p_error > low if word.status == "ok" else word.p_error < high)
    )


def _shortfall(score: float) -> float:
    return max(GOOD_FROM - score, 0) / 40


def _ordinal(index: int) -> str:
    return _ORDINALS[index] if 0 <= index < len(_ORDINALS) else f"{index + 1}th"


def _named(words: Sequence[Word]) -> str:
    names = [f"“{word.text}”" for word in sorted(words, key=lambda word: word.index)]
    if len(names) > _NAMED_WORDS:
        names[_NAMED_WORDS - 1 :] = [f"{len(names) - _NAMED_WORDS + 1} other words"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _point(kind: PointKind, message: str, words: Sequence[Word], *, unsure: bool = False) -> Point:
    indices = sorted(word.index for word in words)
    return Point(kind=kind, message=message, words=indices, unsure=unsure)
