"""From manifests to the corpora that a recipe draws on, and what the user could mend in them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from accentor.lexicon.language import Language
from accentor.training.corpus import MarkedWord, Recording, decode, in_folds
from accentor.training.language.inventory import marked_phones
from accentor.training.recipe import Recipe
from accentor.training.stages import Stages, say
from accentor_protos.errors import AccentorError

Corpora = dict[str, list[Recording]]
_LEFT_OUT = "Recordings left out"
_FEWEST_MARKED = 20  # recordings
_FEWEST_SECONDS = 20  # of native speech


@dataclass
class Findings:
    recordings: int = 0
    marked: int = 0
    seconds: float = 0.0
    phones: int = 0
    lists: dict[str, list[str]] = field(default_factory=dict)
    """Under their titles."""

    def leave_out(self, recording: Recording, cause: object) -> None:
        self.lists.setdefault(_LEFT_OUT, []).append(f"{recording.row.id}: {cause}")


def read_audio(
    listed: Mapping[str, Sequence[Recording]], recipe: Recipe, stages: Stages, findings: Findings
) -> Corpora:
    """Those that can be read, less the development speakers, each with its part in training."""
    corpora: Corpora = {}
    for name, recordings in listed.items():
        wanted = [each for each in recordings if not (each.develops and name in recipe.development)]
        shards = stages.map(f"Decoding {name}", decode, [each.row.path for each in wanted])
        corpora[name] = []
        for each, found in zip(wanted, (one for shard in shards for one in shard), strict=True):
            if each.row.error or isinstance(found, str):
                findings.leave_out(each, each.row.error or found)
            else:
                corpora[name].append(
                    _cast(replace(each, decoded=found[0], seconds=found[1]), recipe)
                )
    _check_enough(corpora, recipe, findings)
    if lost := findings.lists.get(_LEFT_OUT):
        say(f"{len(lost):,} recordings cannot be read, such as {lost[0]}")
    return corpora


def _cast(recording: Recording, recipe: Recipe) -> Recording:
    row, usual = recording.row, next(iter(recipe.accents), None)
    origin = row.fields.get("accent", usual) if usual else None
    named = row.speaker != row.id  # or its voice may recur under another name
    held_out = named and recording.twelfth in recipe.calibration and origin == usual
    return replace(
        recording,
        accent=recipe.accents.get(origin or ""),
        doubtful=bool(usual) and origin not in recipe.accents,
        calibrates=held_out or not recipe.calibration,
    )


def transcribe(corpora: Corpora, language: Language, recipe: Recipe, findings: Findings) -> Corpora:
    """Each text becomes its words with a space between, and each speaker joins a fold.

    The doubtful recordings of a corpus become another, `NAME-doubtful`.
    """
    kept: Corpora = {}
    unknown = Counter[str]()
    for name, recording in ((name, each) for name, own in corpora.items() for each in own):
        try:
            transcribed = _transcribed(recording, language, unknown)
            kept.setdefault(name + "-doubtful" * recording.doubtful, []).append(transcribed)
        except AccentorError as error:
            findings.leave_out(recording, error)
    findings.lists["Unknown words, commonest first"] = [word for word, _ in unknown.most_common()]
    _check_enough(kept, recipe, findings)
    kept = {name: in_folds(own, recipe.folds) for name, own in kept.items()}
    if len({e.fold for own in kept.values() for e in own if e.native and e.calibrates}) < 2:
        message = "too few natives are in the recipe's `calibration`; give more speakers"
        raise AccentorError("bad_manifest", message)
    return kept


def _transcribed(recording: Recording, language: Language, unknown: Counter[str]) -> Recording:
    marks = recording.marks
    texts = [word.text for word in marks.words] if marks else []
    texts = texts or [token.text for token in language.tokenize(recording.text)]
    text = " ".join(texts)
    if marks and len(text.split()) != len(texts):
        raise AccentorError("bad_text", "a marked word has a space in it")
    tokens = language.tokens_from_words([(word, None) for word in text.split()])
    unknown.update(w.spelling for t in tokens for w in t.readings[0] if w.source == "guessed")
    marks = marks and structs.replace(marks, words=[_respelt(w, language) for w in marks.words])
    return replace(recording, text=text, marks=marks)


def _respelt(word: MarkedWord, language: Language) -> MarkedWord:
    phones = marked_phones(word.phones, language.phones)
    if not phones or len(phones) != len(word.phone_scores):
        raise AccentorError("bad_text", f"the word {word.text!r} needs one score for each phone")
    return structs.replace(word, phones=phones)


def _check_enough(corpora: Corpora, recipe: Recipe, findings: Findings) -> None:
    recordings = [each for own in corpora.values() for each in own]
    natives = [each.seconds for each in recordings if each.native]
    findings.recordings, findings.marked = len(recordings), len(recordings) - len(natives)
    findings.seconds = sum(each.seconds for each in recordings)
    if len(natives) < recipe.folds or sum(natives) < _FEWEST_SECONDS:
        cause = f"training needs {recipe.folds} native recordings and {_FEWEST_SECONDS} s of them, "
        cause += f"but has {len(natives)} and {sum(natives):.0f} s"
    elif 0 < findings.marked < _FEWEST_MARKED:
        cause = f"fitting scores to marks needs {_FEWEST_MARKED} marked recordings, "
        cause += f"but there are {findings.marked}; add more, or take them out"
    else:
        return
    lost = findings.lists.get(_LEFT_OUT)
    hint = f" ({len(lost)} left out, such as {lost[0]})" if lost else ""
    raise AccentorError("bad_manifest", cause + hint)
