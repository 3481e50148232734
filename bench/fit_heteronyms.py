"""Fit the English pack's `heteronyms.json`: `python -m bench.fit_heteronyms`."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from accentor.lexicon.heteronyms import Heteronym, Heteronyms
from accentor.lexicon.language import Language
from accentor.lexicon.tokens import Token
from accentor.pack import BUILT_IN
from bench.heteronyms import labelled_tokens, sense_of, senses

PACK = BUILT_IN / "en-us"
WRITTEN = tomllib.loads(Path(__file__).with_name("heteronyms.toml").read_text("utf-8"))
SURE, AGREEING = 2.0, 0.5
_EVERYDAY_WEIGHT = 4.0
_GRAMMAR_PENALTY, _OWN_PENALTY = 1.5, 0.8
_SMALLEST_WEIGHT = 0.1
_BORROWED_GRAMMAR_MARGIN = 1.5


class Example(NamedTuple):
    cues: list[str]
    second: bool
    weight: float


def listed(name: str, word: str) -> bool:
    return word in WRITTEN[name].split()


def form_of(word: str) -> str:
    forms = {"ungrammatical": "", "s_forms": "s", "past_forms": "past"}
    return next((form for name, form in forms.items() if listed(name, word)), "plain")


def everyday(language: Language) -> Iterator[tuple[list[Token], int, bool]]:
    for name, text in WRITTEN["sentences"].items():
        for sentence in re.findall(r"\S[^.?]*[.?]", text):
            place = len(sentence.partition("*")[0].split())
            yield language.tokenize(sentence), place, name == "second"


def regress(
    examples: Sequence[Example], offsets: Sequence[float], penalty: float
) -> dict[str, float]:
    """Logistic regression with a ridge, on the cues that occur more than once."""
    counts: Counter[str] = Counter()
    for each in examples:
        counts.update(dict.fromkeys(each.cues, round(each.weight)))
    column = {cue: i for i, cue in enumerate(cue for cue, count in counts.items() if count > 1)}
    cells = [(i, column[c]) for i, each in enumerate(examples) for c in each.cues if c in column]
    table = csr_array((np.ones(len(cells)), np.transpose(cells)), (len(examples), len(column)))
    signs = np.array([1 if each.second else -1 for each in examples])
    weights, start = np.array([each.weight for each in examples]), np.array(offsets)

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        margins = signs * (table @ w + start)
        slope = penalty * w - (weights * signs * expit(-margins)) @ table
        return weights @ np.logaddexp(0, -margins) + penalty * w @ w / 2, slope

    fitted = minimize(loss, np.zeros(len(column)), jac=True, method="L-BFGS-B").x.tolist()
    kept = zip(column, fitted, strict=True)
    return {cue: round(w, 1) for cue, w in kept if abs(w) >= _SMALLEST_WEIGHT}


def fit(language: Language) -> Heteronyms:
    """Grammar first, from all words at once; then what each word adds to it."""
    classes = {word: name for name, own in WRITTEN["classes"].items() for word in own.split()}
    reader, labels = Heteronyms(classes=classes, endings=WRITTEN["endings"]), senses(language)
    seconds = {label for own in labels.values() for label in own if label.endswith("vrb")}
    seconds = seconds - {"wound_nou-vrb"} | set(WRITTEN["second"].values())
    examples = defaultdict[str, list[Example]](list)
    for tokens, place, second, weight in (
        *(
            (t, p, row["wordid"] in seconds, 1.0)
            for t, p, row in labelled_tokens(language, "train")
        ),
        *((*each, _EVERYDAY_WEIGHT) for each in everyday(language)),
    ):
        word = tokens[place].readings[0][0].spelling
        cues = reader.cues(tokens, place, form_of(word))
        if cues and seconds & labels.get(word, {}).keys() and not listed("never", word):
            examples[word].append(Example(cues, second, weight))

    taught = [w for w in examples if form_of(w) and not listed("verb_or_noun", w)]
    pooled = [
        each._replace(cues=[cue for cue in each.cues if not cue.startswith("near ")])
        for word in taught
        for each in examples[word]
    ]
    prior = np.log(sum(e.second for e in pooled) / sum(not e.second for e in pooled))
    grammar = regress(pooled, [prior] * len(pooled), _GRAMMAR_PENALTY)

    words = {}
    for word, own in sorted(examples.items()):
        said: tuple[list[str], list[str]] = [], []
        for each in language.lookup(word):
            said[sense_of(each, labels[word]) in seconds].append(language.phones.format(each))
        ruled_out = (
            [] if listed("other_varies", word) else said[1],
            [] if listed("verb_varies", word) else said[0],
        )
        if all(said) and any(ruled_out):
            shared = grammar if form_of(word) else {}
            offsets = [sum(shared.get(cue, 0.0) for cue in each.cues) for each in own]
            weights = regress(own, offsets, _OWN_PENALTY)
            if listed("verb_or_noun", word):
                weights = {"always": -_BORROWED_GRAMMAR_MARGIN}
            words[word] = Heteronym(
                ruled_out, form_of(word), weights, WRITTEN["unsure"].get(word, [])
            )
    return Heteronyms(words, classes, reader.endings, grammar, SURE, AGREEING)


if __name__ == "__main__":
    (PACK / "heteronyms.json").write_bytes(msgspec.json.encode(fit(Language.load(PACK))) + b"\n")
