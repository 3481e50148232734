"""From speech and a recipe to a pack. `_Run.train` names the stages in order."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock

from accentor.lexicon.phones import PhoneSet
from accentor.pack import FORMAT, TUNING, Files, Manifest, Setup, find_pack
from accentor.training import speech
from accentor.training.corpus import IGNORED, Recording, by_speaker, read_corpus
from accentor.training.data import alignment, augment
from accentor.training.data.babble import babble
from accentor.training.data.crops import take_spectra
from accentor.training.data.examples import make_examples
from accentor.training.data.hearing import Listener, open_vocabulary
from accentor.training.data.splicing import splice
from accentor.training.data.takes import Take, draw
from accentor.training.finishing import assemble, measure_natives
from accentor.training.language import habits, lexicon
from accentor.training.models import phones, tuning
from accentor.training.models.head import fit_head
from accentor.training.models.perception import fit_perception
from accentor.training.pack_folder import PackFolder
from accentor.training.recipe import Hours, Recipe
from accentor.training.speech import Corpora, Findings
from accentor.training.stages import Stages, T, open_stages
from accentor_protos.errors import AccentorError

THIN_BELOW = 10
"""Times that a phone was heard."""
_FEWEST_LABELS = 30  # phones in a fold
_SAMPLE, _RECORDINGS_A_SPEAKER = 500, 15  # recordings: enough to measure what natives do
_WRITTEN = (
    "*.toml",
    "heteronyms.json",
    "phones.tsv",
    "words.txt",
    "LICENSE*",
)  # a language's files that no stage makes
_MADE = {"babble": babble, "spliced": splice}
_ADAPTING, _TUNING, _EXAMPLES = range(3)  # each hears the speech through channels of its own


@dataclass(frozen=True)
class Order:
    recipe: Recipe
    speech: Mapping[str, Sequence[Recording]]
    """By corpus."""
    out: Path
    work: Path
    name: str
    language: str | None
    lexicons: Sequence[Path] = ()
    """With none, the language is English, from CMUdict."""
    features: Sequence[str] = ()
    """The first aligns for all. By default the recipe's, or the starting pack's first."""
    surroundings: Sequence[Path] = ()
    """Manifests of noise, and then of rooms."""
    jobs: int = 1


def train_pack(order: Order) -> tuple[Manifest, Findings]:
    start = find_pack(order.recipe.start) if order.recipe.start else None
    out, work = order.out.resolve(), order.work.resolve()
    nested = work.is_relative_to(out) or out.is_relative_to(work)
    if nested or (start and out == start[0].resolve()):
        raise AccentorError("bad_option", "--out, --work and --from need separate folders")
    try:
        pack = PackFolder(order.out)
        with open_stages(work, order.jobs) as stages:
            return _Run(order, start, stages).train(pack)
    except OSError as error:
        raise AccentorError("bad_option", f"cannot go on: {error}") from error


class _Run:
    def __init__(self, order: Order, start: tuple[Path, Manifest] | None, stages: Stages) -> None:
        self._order, self._recipe, self._start, self._stages = order, order.recipe, start, stages
        self._findings, self._making = Findings(), Lock()
        self._made: Corpora = {}
        self._threads = ThreadPoolExecutor(16)  # they only wait for stages
        own = self._recipe.features
        offered = Manifest(FORMAT, "", own or (start[1].features if start else {}))
        chosen = order.features or list(offered.features)[: None if own else 1]
        self._setups = dict(map(offered.choose, chosen))

    def train(self, pack: PackFolder) -> tuple[Manifest, Findings]:
        order, recipe, findings = self._order, self._recipe, self._findings
        corpora = speech.read_audio(order.speech, recipe, self._stages, findings)
        self._read_language(corpora, pack.edited())
        language = open_vocabulary(self._language).language
        self._corpora = speech.transcribe(corpora, language, recipe, findings)
        self._gather_surroundings()
        self._align(keep_rules=any(path.name == "rules.toml" for path in pack.edited()))
        self._take_spectra()  # before all else: tuning waits for them, and takes longest
        if order.jobs == 1:
            self._tune(None)  # on this thread, which an interrupt can stop
        perception = self._threads.submit(self._perception)
        fitted = self._for_each_front_end(self._fit)

        setups = {name: setup for name, (setup, _) in fitted.items()}
        manifest = Manifest(FORMAT, order.name, setups, order.language)
        documents = {"manifest.json": manifest, "recipe.json": recipe}
        parts = [(path, name) for name, (_, paths) in fitted.items() for path in paths]
        parts += [(self._language, ""), (perception.result(), "")]
        draft = self._stages.run("Trying the pack", assemble, parts, documents)
        rates = self._for_each_front_end(partial(self._native_rates, draft))
        parts += [(path, name) for name, path in rates.items()]
        pack.install(self._stages.run("Finishing the pack", assemble, parts, documents))
        return manifest, findings

    def _for_each_front_end(self, work: Callable[[str], T]) -> dict[str, T]:
        return dict(zip(self._setups, self._threads.map(work, self._setups), strict=True))

    def _read_language(self, corpora: Corpora, own_files: list[Path]) -> None:
        texts = [each.text for own in corpora.values() for each in own]
        base = self._start[0] if self._start and self._order.lexicons else find_pack("en-us")[0]
        sources = sorted(path for each in _WRITTEN for path in base.glob(each))
        arguments = self._order.lexicons, texts, sources, own_files
        self._language, lists = self._stages.run("The language", lexicon.make_language, *arguments)
        self._table = self._language / "phones.tsv"
        self._findings.lists |= lists
        self._findings.phones = len(PhoneSet.load(self._table))

    def _gather_surroundings(self) -> None:
        sounds = [[e.row.path for e in read_corpus(path)] for path in self._order.surroundings]
        talkers = [own[0].decoded for own in by_speaker(self._real()) if not own[0].calibrates]
        gather = augment.gather_surroundings
        self._surroundings = self._stages.run("Noise and rooms", gather, talkers[:200], *sounds)

    def _align(self, keep_rules: bool) -> None:
        """Each aligner learns from the labels of the one before. The last labels all the speech."""
        features, recipe = next(iter(self._setups)), self._recipe
        first = self._starting(features)
        listener = self._listener(features, first, None) if first else None
        for number, plan in enumerate(recipe.aligners, 1):
            self._label(listener, plan.hours)
            states = self._encode(features, None, plan.hours)
            arguments = states, None, self._table, plan, first
            model = self._stages.run(f"Aligner {number}", phones.fit_acoustic, *arguments)
            listener = self._listener(features, model, None)
            if recipe.learn_habits and number == 1:
                self._learn_habits(listener, keep_rules)
                listener = self._listener(features, model, None)
        self._label(listener, recipe.labelled)
        self._review()

    def _label(self, listener: Listener | None, hours: Hours | None) -> None:
        """About this much of each corpus, or all."""
        self._findings.lists["Recordings in which no known word was found"] = lost = []
        for name, own in self._corpora.items():
            wanted = math.inf if hours is None else hours.get(name, 0)
            chosen = [take.recording for take in draw(own, wanted, 1, self._surroundings, 0)]
            stage = alignment.align if listener else alignment.seed
            shards = self._stages.map(f"Aligning {name}", stage, chosen, listener or self._language)
            labelled = dict(zip(map(id, chosen), alignment.relabelled(chosen, shards), strict=True))
            self._corpora[name] = [labelled.get(id(each), each) for each in own]
            lost += [e.row.id for e in labelled.values() if e.native and not _phones_in(e)]
        counts = Counter(e.fold for e in self._real() if e.native for _ in _phones_in(e))
        if min(counts[fold] for fold in range(self._recipe.folds)) < _FEWEST_LABELS:
            raise AccentorError(
                "bad_manifest",
                f"only {counts.total()} of the natives' phones could be aligned: give more speech, "
                "and check that the audio, the texts and the lexicon belong together",
            )

    def _learn_habits(self, listener: Listener, keep_rules: bool) -> None:
        natives = [each for each in self._real() if each.native]
        sample = natives[:: math.ceil(len(natives) / _SAMPLE)]
        self._language, learnt = self._stages.run(
            "Natives' habits", habits.learn_habits, sample, listener, keep_rules
        )
        self._findings.lists["Unknown words that were learnt from the recordings"] = learnt

    def _review(self) -> None:
        heard = Counter(phone for each in self._real() for phone in _phones_in(each))
        counts = sorted((heard[i], ipa) for i, ipa in enumerate(PhoneSet.load(self._table).ipa))
        thin = [f"{ipa} ({count})" for count, ipa in counts if count < THIN_BELOW]
        self._findings.lists["Thin phones, with the times each was heard"] = thin

    def _take_spectra(self) -> None:
        plan = self._recipe.tuning
        takes = self._takes(plan.hours, _TUNING) if plan and "whisper" in self._setups else []
        count = self._findings.phones
        self._spectra = self._stages.map("Spectra", take_spectra, takes, count)

    def _tune(self, without: int | None) -> Path | None:
        if not (spectra := self._spectra):
            return None
        start = self._starting("whisper"), self._tuning("whisper", None)
        arguments = spectra, without, self._findings.phones, self._recipe.tuning, self._recipe.seed
        return self._stages.run_here(
            "Tuning", tuning.tune_encoder, *arguments, *start, jobs=self._order.jobs
        )

    def _prune(self, whole: Files) -> Path | None:
        if not (self._spectra and whole.tuning and (plan := self._recipe.pruning)):
            return whole.tuning
        seed = self._recipe.seed + 1  # or it would hear the tuning's crops again
        arguments = self._spectra, self._findings.phones, plan, seed, whole
        return self._stages.run_here(
            "Pruning", tuning.prune_encoder, *arguments, jobs=self._order.jobs
        )

    def _fit(self, features: str) -> tuple[Setup, list[Path]]:
        """The head is calibrated on speakers whom the acoustic model beneath it has not heard."""
        recipe, stages, setup = self._recipe, self._stages, self._setups[features]
        plan = recipe.models.get(features) or recipe.models["other"]

        def listener(without: int | None) -> Listener:
            tuned = self._tune(without) if features == "whisper" else None
            states = self._encode(features, tuned, plan.adapter.hours)
            arguments = (
                states,
                without,
                self._table,
                plan.adapter,
                tuned or self._starting(features),
            )
            model = stages.run(f"{features}: adapter and LDMs", phones.fit_acoustic, *arguments)
            return self._listener(features, model, tuned)

        whole = listener(None)  # first, or tuning would wait for the spliced speech
        takes, examples = self._takes(plan.examples, _EXAMPLES), []
        for fold in [None] if recipe.calibration else range(recipe.folds):
            own = [take for take in takes if fold in (None, take.recording.fold)]
            heard_by = whole if fold is None else listener(fold)
            examples += stages.map(f"{features}: examples", make_examples, own, heard_by)
        arguments = examples, recipe.folds, plan.head_steps, recipe.false_alarms, recipe.seed
        head, figures = stages.run(f"{features}: head", fit_head, *arguments)
        files = [whole.files.models, head, *filter(None, [self._prune(whole.files)])]
        return Setup(setup.front_end, setup.weights, bool(self._findings.marked), figures), files

    def _perception(self) -> Path:
        natives = [each for each in self._real() if each.native and not each.doubtful]
        return self._stages.run(
            "nPAD", fit_perception, natives, self._findings.phones, self._recipe.npad_segments
        )

    def _native_rates(self, pack: Path, features: str) -> Path:
        speakers = by_speaker(each for each in self._real() if each.native and each.calibrates)
        natives = [each for own in speakers for each in own[:_RECORDINGS_A_SPEAKER]]
        arguments = pack, features, natives[:_SAMPLE]
        return self._stages.run(f"{features}: natives' rates", measure_natives, *arguments)

    def _real(self) -> list[Recording]:
        return [each for own in self._corpora.values() for each in own]

    def _takes(self, hours: Hours, purpose: int) -> list[Take]:
        """Only the examples include the speakers who are kept to calibrate on."""
        recipe, takes = self._recipe, list[Take]()
        for name, wanted in hours.items():
            own = [
                each
                for each in self._corpus(name)
                if (purpose == _EXAMPLES or not (recipe.calibration and each.calibrates))
                and (each.labels or purpose == _EXAMPLES)
            ]
            takes += draw(own, wanted, recipe.copies, self._surroundings, 3 * recipe.seed + purpose)
        return takes

    def _corpus(self, name: str) -> list[Recording]:
        with self._making:
            if name in _MADE and name not in self._made:
                voices = by_speaker(each for each in self._real() if each.labels)
                arguments = _MADE[name], [own for own in voices if len(own) > 1], self._language
                shards = self._stages.map(f"Making {name} speech", *arguments, shard=20)
                self._made[name] = [each for shard in shards for each in shard]
        return self._made.get(name) or self._corpora.get(name, [])

    def _encode(self, features: str, tuned: Path | None, hours: Hours) -> list[Path]:
        takes, name = self._takes(hours, _ADAPTING), self._setups[features].front_end
        arguments = self._findings.phones, name, self._tuning(features, tuned)
        return self._stages.map(f"{features}: encoding", phones.encode, takes, *arguments)

    def _started_from(self, features: str) -> Files | None:
        known = self._start and features in self._start[1].features
        return self._start[1].files(self._start[0], features) if self._start and known else None

    def _starting(self, features: str) -> Path | None:
        """The starting pack's acoustic model, with this language's phones."""
        if not (self._start and (files := self._started_from(features))):
            return None
        start = phones.Start(files.models, self._start[0] / "phones.tsv")
        return self._stages.run(f"{features}: start", phones.remap, start, self._table)

    def _tuning(self, features: str, tuned: Path | None) -> Path | None:
        files = self._started_from(features)
        return tuned / TUNING if tuned else files.tuning if files else None

    def _listener(self, features: str, model: Path, tuned: Path | None) -> Listener:
        files = Files(model, self._tuning(features, tuned))
        return Listener(self._language, files, self._setups[features])


def _phones_in(recording: Recording) -> list[int]:
    return [label.phone for label in recording.labels if label.phone != IGNORED]
