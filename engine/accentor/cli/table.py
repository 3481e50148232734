"""A result as a table for people."""

from collections.abc import Iterator, Mapping

from rich.console import Console
from rich.table import Table
from rich.text import Text

from accentor_protos.results import Result, Word

_STYLES = {"ok": "green", "mispronounced": "bold red", "omitted": "yellow"}
_PROBLEMS = {
    "noisy": "The recording is noisy, so the verdicts are less sure.",
    "clipped": "The recording is clipped: lower the microphone's level.",
    "narrowband": "The recording lacks high frequencies, so s, f and th are hard to tell apart.",
}


def print_result(result: Result, rules: Mapping[str, str]) -> None:
    """`rules` gives each rule's description."""
    console = Console(markup=False, highlight=False, emoji=False)
    if result.scores is None:
        console.print("No speech was heard.")
        return
    table = Table("Word", "Score", "Status", "Expected", "Heard", "Notes", box=None)
    table.columns[1].justify = "right"
    for word in result.words:
        table.add_row(
            word.text,
            f"{word.score:.0f}",
            Text(word.status, _STYLES[word.status]),
            " ".join(phone.phone for phone in word.phones),
            " ".join(word.heard) if word.status == "mispronounced" else "",
            "; ".join(dict.fromkeys(_notes(word, rules))),
        )
    console.print(table)
    console.print()
    for insertion in result.insertions:
        kind = "other speech" if insertion.kind == "other" else insertion.kind
        console.print(f"{insertion.start:.1f}–{insertion.end:.1f} s: {kind}")
    scores = result.scores
    console.print(
        f"Total {scores.total:.0f}   accuracy {scores.accuracy:.0f}   fluency {scores.fluency:.0f}"
        f"   prosody {scores.prosody:.0f}   completeness {scores.completeness:.0f}",
        style="bold",
    )
    if delivery := result.delivery:
        melody = "; monotone" if delivery.monotone else ""
        console.print(f"{delivery.words_correct_per_minute:.0f} words correct a minute{melody}")
    for problem in result.quality.problems:
        console.print(_PROBLEMS[problem], style="yellow")


def _notes(word: Word, rules: Mapping[str, str]) -> Iterator[str]:
    for phone in word.phones:
        if phone.error == "lexical":
            yield "Read as it is spelt"
        elif phone.error and phone.error in rules:
            yield rules[phone.error]
    if word.stress and word.stress.wrong:
        yield f"Stress syllable {word.stress.expected + 1}, not {word.stress.heard + 1}"
    if word.pause_before:
        yield f"{word.pause_before.capitalize()} pause before it"
    if word.guessed:
        yield "Pronunciation guessed from the spelling"
