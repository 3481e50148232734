"""A result in words, for a terminal."""

import re
from collections.abc import Iterator, Mapping

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from accentor_protos.results import UNCLEAR, Phone, Result, Word

STYLES = {"ok": "green", "mispronounced": "bold red", "omitted": "yellow"}
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_PROBLEMS = {
    "noisy": "The recording is noisy, so the verdicts are less sure.",
    "clipped": "The recording is clipped: lower the microphone's level.",
    "narrowband": "The recording lacks high frequencies, so s, f and th are hard to tell apart.",
    "other_talker": "Someone else can be heard, so the verdicts are less sure.",
}


def plain_console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def printable(text: str) -> Text:
    """As long as `text`, with nothing that a terminal would obey."""
    return Text(_CONTROLS.sub(" ", text))


def spelling(word: Word) -> Text:
    """The word, with the letters of its wrong phones underlined."""
    text = printable(word.text)
    for phone in word.phones:
        if phone.letters:
            text.stylize("underline", *phone.letters)
    return text


def print_corrections(console: Console, result: Result, keywords: Mapping[str, str]) -> None:
    """For each wrong phone: what was expected, what was heard, and how to say it."""
    for word in result.words:
        for phone in word.phones:
            if phone.error:
                console.print(spelling(word) + ": " + printable(_difference(phone, keywords)))
                if phone.tip:
                    console.print(Padding.indent(printable(phone.tip), 2))


def print_scores(console: Console, result: Result) -> None:
    if scores := result.scores:
        console.print(
            f"Total {scores.total:.0f}   accuracy {scores.accuracy:.0f}"
            f"   fluency {scores.fluency:.0f}   prosody {scores.prosody:.0f}"
            f"   completeness {scores.completeness:.0f}",
            style="bold",
        )
        if not result.expert_calibrated:
            console.print("This pack's scores are not calibrated to experts.", style="yellow")
    if delivery := result.delivery:
        melody = "; monotone" if delivery.monotone else ""
        console.print(f"{delivery.words_correct_per_minute:.0f} words correct a minute{melody}")
    for problem in result.quality.problems:
        console.print(_PROBLEMS[problem], style="yellow")


def rhythm_notes(word: Word) -> Iterator[str]:
    if word.stress and word.stress.wrong:
        yield f"Stress syllable {word.stress.expected + 1}, not {word.stress.heard + 1}"
    if word.pause_before:
        yield f"{word.pause_before.capitalize()} pause before it"


def _difference(phone: Phone, keywords: Mapping[str, str]) -> str:
    def named(symbol: str) -> str:
        return f"/{symbol}/" + (f" as in “{keywords[symbol]}”" if symbol in keywords else "")

    if phone.error == UNCLEAR:
        return f"expected {named(phone.phone)}, which was unclear"
    if phone.heard == phone.phone:
        return f"expected {named(phone.phone)}, heard an extra sound beside it"
    return (
        f"expected {named(phone.phone)}, heard {named(phone.heard) if phone.heard else 'nothing'}"
    )
