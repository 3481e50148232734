"""`accentor build-pack` in miniature: the example's own sentence stands in for the corpora."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from accentor import Engine
from accentor.acoustic.adapter import Adapter
from accentor.cli import app
from accentor.manifest import Row
from accentor.pack import BUILT_IN, find_pack
from accentor.scoring.head import Head
from accentor.training.corpus import Recording
from tests.hearing import SAID, TEXT, hush, play

torch = pytest.importorskip("torch", reason="needs the train extra")
from accentor.training.data.examples import PHONE_WRONG, ExampleMaker  # noqa: E402
from accentor.training.data.hearing import Listener  # noqa: E402
from accentor.training.data.takes import Take  # noqa: E402
from accentor.training.language import lexicon  # noqa: E402
from accentor.training.models.adapter import load_adapter  # noqa: E402
from accentor.training.models.networks import optimise  # noqa: E402

EXAMPLE = Path(__file__).parents[2] / "examples" / "think.wav"
PACK = BUILT_IN / "en-us"
RECIPE = """
extends = "full"
folds = 2
copies = 1
aligners = [{ steps = 60, batch_frames = 256, hours = { native = 1 } }]
tuning = { steps = 2, batch_frames = 96, hours = { native = 1, babble = 1 } }
pruning = { steps = 2, batch_frames = 96, heads = 21, units = 4096 }
[models.other]
adapter = { steps = 60, batch_frames = 256, hours = { native = 1 } }
examples = { native = 1, learners = 1, spliced = 0.003 }
head_steps = 25
"""


def write_corpora(folder, language):
    said = [[language.phones.ipa[p] for p in language.lookup(w)[0].phones] for w in SAID.split()]
    words = [
        {"text": word, "phones": phones, "accuracy": 10, "phone_scores": [2] * len(phones)}
        for word, phones in zip(SAID.split(), said, strict=True)
    ]
    marks = {"words": words, "accuracy": 7, "fluency": 7, "prosodic": 7, "total": 7}
    twelfths = {Recording(Row("", "", EXAMPLE, speaker=f"s{n}"), "").twelfth: n for n in range(99)}
    speakers = [f"s{twelfths[each]}" for each in (0, 1, 2, 3, 6)]
    for name, extra in (("native", {}), ("learners", marks)):
        rows = [
            {"id": f"{name}{n}", "speaker": speaker, "audio": str(EXAMPLE), "text": SAID, **extra}
            for n, speaker in enumerate(speakers * 2)
        ]
        (folder / name).mkdir(parents=True)
        (folder / name / "train.jsonl").write_text("\n".join(map(json.dumps, rows)))


def test_a_build_from_nothing_gives_a_working_pack_and_resumes(tmp_path, monkeypatch, vocabulary):
    write_corpora(tmp_path, language := vocabulary.language)
    (tmp_path / "recipe.toml").write_text(RECIPE)
    monkeypatch.setenv("ACCENTOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("accentor.training.speech._FEWEST_MARKED", 3)
    spellings = [*list(language.spellings())[::40], *SAID.lower().split(), "rough"]
    monkeypatch.setattr(
        lexicon, "read_cmudict", lambda _: {w: language.lookup(w) for w in spellings}
    )
    options = ["--out", tmp_path / "pack", "--recipe", tmp_path / "recipe.toml", "--jobs", 1]

    def run():
        command = ["build-pack", *map(str, [tmp_path, *options]), "--features", "whisper"]
        report = CliRunner().invoke(app, command, catch_exceptions=False).stdout
        assert "on 16 recordings" in report  # a fifth of these speakers are for development
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("pack.work/*/*/*")}

    assert run() == run()
    words = Engine.load(tmp_path / "pack").score(EXAMPLE, SAID.replace("nice", "rough")).words
    assert max(words, key=lambda word: word.p_error).text == "rough"


def first_example(recording):
    manifest = find_pack(PACK)[1]
    listener = Listener(PACK, manifest.files(PACK, "whisper"), manifest.features["whisper"])
    return next(ExampleMaker(Take(recording), listener).examples())


@pytest.mark.parametrize("doubtful", [False, True])
def test_a_doubtful_speakers_accent_is_not_taught_as_right(example, tmp_path, doubtful):
    recording = Recording(Row("a", "", EXAMPLE), TEXT, doubtful=doubtful)
    made = first_example(recording.holding(example, tmp_path / "a.npy"))
    unlabelled = np.flatnonzero(np.isnan(made.truth[:, PHONE_WRONG]))
    assert unlabelled.tolist() == [1] * doubtful  # the θ of "I think", which is said as s


def test_an_example_is_what_a_stream_shows_the_head(engine, example, tmp_path, monkeypatch):
    samples, text = np.concatenate([example, hush(1), example]), f"{TEXT}. {SAID}"
    recording = Recording(Row("a", "", EXAMPLE), text).holding(samples, tmp_path / "a.npy")
    made = first_example(recording)

    shown, run = {}, Head.__call__

    def spy(head, analyses):
        shown.update({each.token: each.parts[0] for each in analyses})
        return run(head, analyses)

    monkeypatch.setattr(Head, "__call__", spy)
    play(engine.stream(text, endpoint=False), samples, 777)
    parts = [shown[token] for token in range(18)]
    np.testing.assert_array_equal(made.features, np.vstack([each.features for each in parts]))
    pooled = np.vstack([each.pooled for each in parts])
    np.testing.assert_array_equal(made.pooled, pooled.astype(np.float16))


@pytest.mark.parametrize("features", ["whisper", "mfcc"])
@pytest.mark.parametrize("checkpoint", [True, False], ids=["format 2", "format 1"])
def test_a_loaded_adapter_is_the_one_that_the_engine_runs(tmp_path, features, checkpoint):
    folder = find_pack(PACK)[1].files(PACK, features).models
    shutil.copyfile(folder / "adapter.onnx", tmp_path / "adapter.onnx")
    exported = Adapter(folder / "adapter.onnx")
    states = np.random.default_rng(0).standard_normal((1, 12, exported.dimension), np.float32)
    with torch.no_grad():
        ours = load_adapter(folder if checkpoint else tmp_path)(torch.from_numpy(states))
    for theirs, mine in zip(exported(states)[0][1:], ours, strict=True):
        np.testing.assert_allclose(mine[0], theirs, atol=2e-3, rtol=1e-3)


def test_a_stopped_optimisation_resumes_to_the_same_weights(tmp_path):
    def fit(stop, checkpoint):
        torch.manual_seed(0)
        network = torch.nn.Linear(2, 1)

        def losses(steps):
            for step in steps:
                if step == stop:
                    raise KeyboardInterrupt
                yield (network(torch.tensor([step % 7, 1.0])) - step % 3).square().sum()

        optimise({network: 1.0}, losses, 300, 0.01, 0.1, checkpoint)
        return network.weight.tolist()

    with pytest.raises(KeyboardInterrupt):
        fit(280, tmp_path / "saved")
    assert fit(100, tmp_path / "saved") == fit(None, None)
