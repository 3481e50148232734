"""A choice among answers: is the right one chosen, and none when none was said?"""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from accentor.assessment.choice import signs
from accentor.training.corpus import Recording
from bench.references import Changes
from bench.runs import Bench, Case, open_bench, share


class Trial(NamedTuple):
    kind: str
    recording: Recording
    choices: list[str]
    answer: int | None
    weight: float = 1.0


def trials(bench: Bench) -> Iterator[Trial]:
    rng, near = random.Random(0), Changes(bench.engine.vocabulary.language).neighbours

    def among(kind: str, recording: Recording, said: str | None, others: Sequence[str]) -> Trial:
        choices = [*filter(None, [said]), *others]
        rng.shuffle(choices)
        return Trial(kind, recording, choices, choices.index(said) if said else None)

    for folder, stride in (("learners", 4), ("everyday", 3), ("words", 3)):
        recordings = bench.load(folder)
        texts = sorted({each.text for each in recordings})
        for each in recordings[::stride]:
            others = rng.sample([text for text in texts if text != each.text], 4)
            yield among(f"{folder}: the right one of four", each, each.text, others[:3])
            yield among(f"{folder}: none of four others", each, None, others)
            words = each.text.split()
            place = max(range(len(words)), key=lambda k: len(words[k]))
            if folder == "learners" and (swaps := near(words[place])[:3]):
                alike = [" ".join([*words[:place], swap, *words[place + 1 :]]) for swap in swaps]
                yield among("learners: the right one, by one phone", each, each.text, alike)
            if folder == "everyday":
                yield among("everyday: neither yes nor no", each, None, ["yes", "no"])
                if len(words[-1]) > 4:
                    kind = "everyday: a word that ends a sentence"
                    trial = among(kind, each, words[-1], [others[0].split()[-1]])
                    yield trial._replace(weight=0.25)  # few answers come so wrapped up


def main() -> None:
    with open_bench(__doc__, ["rates", "fit"]) as bench:
        listed = list(trials(bench))
        outcomes = bench.run([Case(e.recording.samples, {"choices": e.choices}) for e in listed])
    heard = [(t, e.result) for t, e in zip(listed, outcomes, strict=True) if e.result]
    for kind in dict.fromkeys(each.kind for each in listed):
        share(
            kind, [result.choice == trial.answer for trial, result in heard if trial.kind == kind]
        )
    stated = [([*(p := r.p_choices or []), 1 - sum(p)], t.answer) for t, r in heard]
    sure = np.array([max(p) for p, _ in stated])
    right = np.array([p[-1 if answer is None else answer] == max(p) for p, answer in stated])
    for low, high in ((0, 0.7), (0.7, 0.95), (0.95, 1)):
        own = (low < sure) & (sure <= high)
        share(f"given {sure[own].mean():.1%} on average, and right", right[own].tolist())
    if bench.wants("fit") and bench.given.split == "dev":
        from sklearn.linear_model import LogisticRegression

        scored = [(signs(r), t.answer is not None, t.weight) for t, r in heard if r.scores]
        fitted = LogisticRegression(C=30, fit_intercept=False).fit(*zip(*scored, strict=True))
        print("weights:", fitted.coef_[0].round(1).tolist())


if __name__ == "__main__":
    main()
