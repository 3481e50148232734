"""Measure the G2P: `python -m bench.g2p [--split dev]`. Needs the `train` extra."""

import argparse
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path

import accentor
from accentor.lexicon.dictionary import Entries
from accentor.lexicon.g2p import G2P, G2PModel
from accentor.lexicon.guesser import Guesser
from accentor.lexicon.language import Language
from accentor.lexicon.pack_data import GuessingData, read_pack_data
from accentor.lexicon.phones import PhoneSet, Pronunciation
from accentor.training.language.g2p import train_g2p
from accentor.training.language.lexicon import read_cmudict

PACK = Path(accentor.__file__).parent / "packs" / "en-us"
SPELLING_PRONUNCIATIONS = Path(__file__).with_name("spelling_pronunciations.tsv")

Guess = Callable[[str], Sequence[Pronunciation]]


def split_of(spelling: str) -> str:
    """One word in twenty for each of `dev` and `test`. A word and its possessive stay together."""
    return {0: "dev", 1: "test"}.get(zlib.crc32(spelling.split("'")[0].encode()) % 20, "train")


def word_error_rates(guess: Guess, phones: PhoneSet, words: Entries) -> dict[int, float]:
    """The share of words with no dictionary pronunciation among the best 1 and 3 guesses."""
    missed = dict.fromkeys((1, 3), 0)
    for spelling, pronunciations in words.items():
        right = {phones.without_stress(each.phones) for each in pronunciations}
        guesses = [phones.without_stress(each.phones) for each in guess(spelling)]
        for count in missed:
            missed[count] += right.isdisjoint(guesses[:count])
    return {count: errors / len(words) for count, errors in missed.items()}


def plausible_shares(guess: Guess, phones: PhoneSet, words: Entries) -> tuple[float, float, float]:
    """The shares of words whose pronunciation is among the guesses, or one vowel from one of
    them, and the mean number of guesses."""
    key, among, near, count = phones.without_stress, 0, 0, 0
    for spelling, pronunciations in words.items():
        guesses = guess(spelling)
        differences = [
            [{a, b} for a, b in zip(key(one.phones), key(other.phones), strict=True) if a != b]
            for one, other in product(pronunciations, guesses)
            if len(one.phones) == len(other.phones)
        ]
        among += [] in differences
        near += any(len(d) <= 1 and all(pair <= phones.vowels for pair in d) for d in differences)
        count += len(guesses)
    return among / len(words), near / len(words), count / len(words)


def read_misreadings(split: str) -> dict[str, list[str]]:
    lines = SPELLING_PRONUNCIATIONS.read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    return {word: written for part, word, *written in rows if part == split}


def missed_misreadings(g2p: G2P, language: Language, words: Mapping[str, list[str]]) -> list[str]:
    """The words with none of their spelling pronunciations among their candidates."""
    phones = language.phones
    return [
        word
        for word, written in words.items()
        if {
            phones.without_stress(phones.parse(each.split()).phones) for each in written
        }.isdisjoint(
            phones.without_stress(each.phones)
            for each, _ in g2p.misreadings(word, language.lookup(word))
        )
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    split = parser.parse_args().split

    language = Language.load(PACK)
    phones = language.phones
    entries = read_cmudict(phones)
    train, held_out = (
        {word: found for word, found in entries.items() if split_of(word) == name}
        for name in ("train", split)
    )
    started = time.process_time()
    model = train_g2p(train, len(phones))
    print(f"trained on {len(train):,} words in {time.process_time() - started:.0f} s")
    g2p = G2P(model, phones)
    guesser = Guesser(read_pack_data(PACK / "guessing.toml", GuessingData), g2p, phones)
    sources: dict[str, Guess] = {
        "G2P": lambda word: [each for each, _ in g2p.guess(word, 3)],
        "with known relatives": lambda word: guesser.guess(word, lambda w: train.get(w, ())),
    }
    print(f"word error rate on {len(held_out):,} {split} words, stress ignored")
    for name, guess in sources.items():
        rates = word_error_rates(guess, phones, held_out)
        print(f"  {name}:", ", ".join(f"best {n} {rate:.1%}" for n, rate in rates.items()))
    among, near, count = plausible_shares(sources["with known relatives"], phones, held_out)
    print(f"among {count:.1f} guesses: {among:.1%}; or one vowel from one: {near:.1%}")

    shipped = G2P(G2PModel.load(PACK / "g2p.npz"), phones)
    misreadings = read_misreadings(split)
    missed = missed_misreadings(shipped, language, misreadings)
    print(
        f"spelling pronunciations among the candidates: {len(misreadings) - len(missed)} of "
        f"{len(misreadings)} (missed: {', '.join(missed) or 'none'})"
    )
    started = time.process_time()
    for word, pronunciations in held_out.items():
        shipped.misreadings(word, pronunciations)
    print(f"candidates: {(time.process_time() - started) / len(held_out) * 1e3:.2f} ms a word")


if __name__ == "__main__":
    main()
