"""Words such as "live", whose reading the sentence settles: `python -m bench.heteronyms dev`."""

import csv
import gzip
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from accentor import AccentorError
from accentor.lattice.edits import align_phones
from accentor.lexicon.language import Language
from accentor.lexicon.phones import PRIMARY, Pronunciation
from accentor.lexicon.tokens import Token
from accentor.pack import BUILT_IN
from bench import corpus

FOLDER = corpus.SPEECH.parent / "homographs"
_MENDED = {
    "abuses_nou": "ə'bjusɪz",
    "abuses_vrb": "ə'bjuzɪz",
    "approximate_vrb": "ə'pɹɑksəˌmeɪt",
    "axes_nou-vrb": "'æksɪz",
    "diagnoses_vrb": "ˌdaɪəɡ'noʊsɪz",
    "moderate_vrb": "'mɑdɚˌeɪt",
}
"""Labels whose pronunciation has a slip, or is so written that the other label is as near."""


def sentences(split: str) -> list[dict[str, str]]:
    """`dev` is a tenth of the training sentences."""
    name = "eval" if split == "eval" else "train"
    with gzip.open(FOLDER / f"{name}.tsv.gz", "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    kept = {"eval": range(10), "dev": range(1), "train": range(1, 10)}[split]
    return [row for row in rows if zlib.crc32(row["sentence"].encode()) % 10 in kept]


def senses(language: Language) -> dict[str, dict[str, Pronunciation]]:
    """For each word, the pronunciation of each of its labels."""
    found: dict[str, dict[str, Pronunciation]] = {}
    with (FOLDER / "wordids.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            written = _MENDED.get(row["wordid"], row["pronunciation"])
            (said,) = language.parse_pronunciations({"": [written]})[""]
            found.setdefault(row["homograph"], {})[row["wordid"]] = said
    return found


def sense_of(said: Pronunciation, labels: dict[str, Pronunciation]) -> str:
    def distance(label: str) -> int:
        one, other = (
            [(p, s == PRIMARY) for p, s in zip(*e, strict=True)] for e in (said, labels[label])
        )
        return sum(
            i is None or j is None or one[i] != other[j] for i, j in align_phones(one, other)
        )

    return min(labels, key=distance)


def labelled_tokens(
    language: Language, split: str
) -> Iterator[tuple[list[Token], int, dict[str, str]]]:
    """For each sentence that can be read: its tokens, which is the heteronym, and its row."""
    for row in sentences(split):
        start = len(row["sentence"].encode()[: int(row["start"])].decode(errors="ignore"))
        with suppress(AccentorError, ValueError):
            tokens = language.tokenize(row["sentence"])
            yield tokens, [each.span and each.span[0] for each in tokens].index(start), row


def chosen_readings(language: Language, split: str) -> Sequence[bool | None]:
    """For each sentence that can be read: is the one sense left right? None if several are left."""
    labels, found = senses(language), list[bool | None]()
    for tokens, place, row in labelled_tokens(language, split):
        right = tokens[place].readings[0][0].pronunciations
        left = {sense_of(each, labels[row["homograph"]]) for each in right}
        found.append(left == {row["wordid"]} if len(left) == 1 else None)
    return found


if __name__ == "__main__":
    outcomes = chosen_readings(Language.load(BUILT_IN / "en-us"), sys.argv[1])
    chosen = [each for each in outcomes if each is not None]
    print(f"chosen in {len(chosen)} of {len(outcomes)} sentences; right in {sum(chosen)}")
