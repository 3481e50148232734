"""A result as a table for people."""

from collections.abc import Iterator, Mapping

from rich.table import Table
from rich.text import Text

from accentor_clients.feedback import (
    STYLES,
    plain_console,
    print_corrections,
    print_scores,
    printable,
    rhythm_notes,
    spelling,
)
from accentor_protos.profiles import Profile
from accentor_protos.results import UNCLEAR, Result, Word


def print_result(
    result: Result,
    rules: Mapping[str, str],
    keywords: Mapping[str, str],
    among_choices: bool = False,
) -> None:
    """`rules` gives each rule's description, and `keywords` a word for each phone."""
    console = plain_console()
    if result.scores is None:
        console.print("No speech was heard.")
        return
    if among_choices:
        verdict = (
            "None was said. Nearest" if result.choice is None else f"Choice {result.choice + 1}"
        )
        console.print(printable(f"{verdict}: {result.text}"), end="\n\n")
    elif result.text:
        console.print(printable(f"Heard: {result.text}"), end="\n\n")
    table = Table("Word", "Score", "Status", "Expected", "Heard", "Notes", box=None)
    table.columns[1].justify = "right"
    for word in result.words:
        table.add_row(
            spelling(word),
            f"{word.score:.0f}",
            Text(word.status, STYLES[word.status]),
            " ".join(phone.phone for phone in word.phones),
            _heard(word),
            "; ".join(dict.fromkeys(_notes(word, rules))),
        )
    console.print(table)
    console.print()
    print_corrections(console, result, keywords)
    for insertion in result.insertions:
        kind = "other speech" if insertion.kind == "other" else insertion.kind
        console.print(f"{insertion.start:.1f}–{insertion.end:.1f} s: {kind}")
    print_scores(console, result)


def print_profile(profile: Profile) -> None:
    console = plain_console()
    for standing in profile.standings:
        model = f"{standing.pack} with {standing.features}"
        heading = f"{profile.learner}, {model}; utterances: {standing.counts.utterances}"
        console.print(printable(heading), style="bold")
        table = Table("Error", "Expected", "Chances", "Rate", "95%", "Natives", "", box=None)
        for each in standing.tendencies:
            table.add_row(
                each.error,
                f"{each.expected_errors:.1f}",
                str(each.opportunities),
                f"{each.rate:.0%}",
                "{:.0%}–{:.0%}".format(*each.interval),
                "" if each.native_rate is None else f"{each.native_rate:.1%}",
                Text("tendency" * each.detected, STYLES["mispronounced"]),
            )
        console.print(table)


def _notes(word: Word, rules: Mapping[str, str]) -> Iterator[str]:
    for phone in word.phones:
        if phone.error == "lexical":
            yield "Read as it is spelt"
        elif phone.error and phone.error in rules:
            yield rules[phone.error]
    yield from rhythm_notes(word)
    if word.doubted:
        yield "Perhaps another word"
    if word.guessed:
        yield "Pronunciation guessed from the spelling"


def _heard(word: Word) -> str:
    if any(phone.error not in (None, UNCLEAR) for phone in word.phones):
        return " ".join(word.heard)
    return UNCLEAR if word.status == "mispronounced" else ""
