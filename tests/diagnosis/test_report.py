import base64
import csv
import html
import json
import re
import shutil
from datetime import date
from io import BytesIO
from itertools import combinations, permutations

import av
import numpy as np
import pytest
from matplotlib.image import imsave
from typer.testing import CliRunner

from accentor.batch.output import JOURNAL_START
from accentor.cli import app
from accentor.diagnosis.clips import cut_words
from accentor.diagnosis.listening import (
    MAX_TRIALS,
    Answer,
    agreement_among_listeners,
    agreement_with_methods,
    choose_trials,
)
from accentor.diagnosis.marking import mark
from accentor.diagnosis.methods import Ranker, rankers_for
from accentor.diagnosis.overruling import carried_over, overrule
from accentor.diagnosis.page import render
from accentor.diagnosis.sounds import LEFT_OUT, RankedSound, rank_sounds
from accentor.diagnosis.summary import summarise
from accentor.diagnosis.syllabus import Syllabus
from accentor.export.plot import Plot
from accentor.pack import BUILT_IN
from accentor.scoring.tendencies import NativeRates
from accentor_protos.errors import AccentorError
from tests.apps.material import AUDIO, RICE, WRONG_TEXT
from tests.diagnosis.made_up import (
    CLEAN,
    ISLAND,
    LISPED,
    MAP,
    OMITTED,
    SINK,
    THINK,
    line,
    result,
    submission,
    word,
)
from tests.test_outputs import disk_full_after


@pytest.fixture(scope="module")
def syllabus():
    return Syllabus("en-us", None)


@pytest.fixture(scope="module")
def scored(engine):
    return engine.score(AUDIO, WRONG_TEXT)


@pytest.fixture
def report(tmp_path, monkeypatch, syllabus):
    """Runs the command in an empty folder, and gives the rows of its CSV by student."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("accentor.diagnosis.syllabus.Syllabus", lambda *_: syllabus)

    def run(*arguments):
        command = ["report", *map(str, arguments), "--csv", "rows.csv", "--jobs", "1"]
        outcome = CliRunner().invoke(app, command, catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.output
        run.output = outcome.output
        return {row["student"]: row for row in rows_of(tmp_path / "rows.csv")}

    return run


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def diagnose(syllabus, *submissions):
    return summarise(submissions, syllabus, [Ranker("posterior", syllabus)])


def visible(page):
    return " ".join(
        html.unescape(re.sub(r"<(style|script).*?</\1>|<.*?>", " ", page, flags=re.S)).split()
    )


def test_a_recurring_slip_outranks_a_single_one():
    dropped = word("map", "m æ p", "m æ -")
    ranked = rank_sounds(
        [LISPED, result(THINK, dropped, *[OMITTED] * 9)], NativeRates(sound_limit=0.15)
    )
    assert [each.phone for each in ranked if each.flagged] == ["θ"]
    assert [(each.phone, each.said, each.replaced_by) for each in ranked[:2]] == [
        ("θ", 6, {"s": 5}),
        ("p", 6, {LEFT_OUT: 1}),
    ]


def test_a_sound_must_be_called_wrong_twice_to_be_a_problem():
    muffled = word("think", "θ ɪ ŋ k")
    muffled.phones[0].score = 40.0
    once, twice = (result(*[muffled] * 5, *[SINK] * times, MAP) for times in (1, 2))
    worst = [rank_sounds([each], NativeRates(sound_limit=0.1))[0] for each in (once, twice)]
    assert [(each.phone, each.degree > 1) for each in worst] == [("θ", True)] * 2
    assert [each.flagged for each in worst] == [False, True]


def test_a_sound_said_well_is_not_flagged_however_bad_the_rest():
    ranked = rank_sounds([result(*[word("th", "θ", "s")] * 50, MAP)], NativeRates())
    assert [each.phone for each in ranked if each.flagged] == ["θ"]


def test_a_learner_gets_habits_words_progress_and_practice(syllabus):
    (ana,) = diagnose(
        syllabus,
        submission(
            "Ana", result(*[SINK] * 2, *[THINK] * 2, ISLAND, total=75.0), day=date(2024, 3, 9)
        ),
        submission("Ana", LISPED, day=date(2024, 3, 1)),
    )
    assert [each.error for each in ana.habits] == ["think_sink"]
    assert [(each.example.word.text, *each[1:]) for each in ana.hard_words] == [
        ("think", "accent", 7, 9),
        ("island", "lexical", 1, 1),
    ]
    assert ana.errors_per_word == pytest.approx({"accent": 0.42, "lexical": 0.06, "other": 0})
    assert [(each.phone, [score for _, score in each.points]) for each in ana.progress] == [
        (None, [60, 75]),
        ("θ", [40, 70]),
    ]
    assert all("th" in each.sentence.lower() for each in ana.exercises[:2])
    shown = visible(render([ana]))
    for part in ("as in “thin”", "heard as s ×7", "θ→s", "60 → 75", ana.exercises[0].sentence):
        assert part in shown


def test_a_class_is_grouped_by_first_language_and_weighs_students_alike(syllabus):
    summaries = diagnose(
        syllabus,
        *[submission("p10", LISPED, l1="French")] * 3,
        submission("p2", LISPED, l1="french"),
        submission("Éva", CLEAN, l1="Czech"),
    )
    assert [each.name for each in summaries] == ["The class", "Czech", "french", "Éva", "p2", "p10"]
    everyone, czech, french = summaries[:3]
    assert everyone.scores.total == 70
    assert (everyone.students_with["think_sink"], everyone.students_missing["θ"]) == (2, 2)
    assert (czech.habits, czech.worst_sounds) == ([], [])
    assert french.problem_sounds[0].phone == "θ"


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (result(SINK, snr_db=3.0), "noise"),
        (result(SINK, clipping=0.2), "too loud"),
        (result(SINK, completeness=5.0), "another text"),
        (result(SINK, accuracy=26.0), "another text"),
        (result(THINK, OMITTED, other_speech=2.0), "another text"),
        (result(SINK, *[OMITTED] * 30, completeness=3.0), "another text"),
    ],
)
def test_a_recording_to_make_again_is_not_held_against_its_student(syllabus, bad, reason):
    (ana,) = diagnose(syllabus, submission("Ana", bad), submission("Ana", CLEAN))
    assert (ana.scores.total, ana.hard_words) == (90, [])
    assert reason in visible(render([ana]))


def test_a_reader_who_stops_early_is_still_marked():
    assert not submission("Ana", result(THINK, *[OMITTED] * 3, completeness=25.0)).record_again


def test_the_marked_passage_is_the_text_as_typed(scored):
    words, after = mark(scored, WRONG_TEXT)
    spelt = [each.before + "".join(letters for letters, _ in each.letters) for each in words]
    assert "".join(spelt) + after == WRONG_TEXT
    assert (words[RICE].letters, words[RICE].slips) == ([("r", True), ("ice", False)], "ɹ→n")


def test_a_pack_with_no_teaching_material_draws_on_what_was_read(tmp_path):
    for each in (BUILT_IN / "en-us").iterdir():
        if each.is_file() and each.name not in ("tips.toml", "sentences.toml"):
            (tmp_path / each.name).symlink_to(each)
    text = "Maps are very good. I think they are thin."
    (ana,) = diagnose(Syllabus(tmp_path, None), submission("Ana", result(*[SINK] * 9), text=text))
    assert [each.sentence for each in ana.exercises] == ["I think they are thin."]
    assert "heard as s ×9" in visible(render([ana]))


def test_a_clip_is_its_word(scored, example):
    rice = scored.words[RICE]
    with av.open(BytesIO(cut_words(AUDIO, [scored.words[0], rice])[1])) as clip:
        played = np.concatenate([frame.to_ndarray()[0] for frame in clip.decode(audio=0)])
    spoken = example[int(rice.start * 16_000) : int(rice.end * 16_000)]
    match = np.correlate(played, spoken).max() / np.linalg.norm(played) / np.linalg.norm(spoken)
    assert match > 0.7
    assert len(played) - len(spoken) < 0.3 * 16_000


def test_a_folder_becomes_one_row_a_student(report, tmp_path, scored):
    (folder := tmp_path / "class").mkdir()
    (folder / "Ben").mkdir()
    for name in ("Jose\u0301 G..WAV", "Ben/1.wav", "Ben/2.wav", "Dee.key"):
        shutil.copyfile(AUDIO, folder / name)
    (folder / "Cy.m4a").write_text("not audio")
    (folder / "passage.txt").write_text(WRONG_TEXT, "utf-16")
    rows = report(folder, "--text-file", folder / "passage.txt")
    assert [(name, row["recordings"]) for name, row in rows.items()] == [
        ("Ben", "2"),
        ("Cy", "1"),
        ("José G.", "1"),
    ]
    assert float(rows["José G."]["total"]) == scored.scores.total
    assert rows["Cy"]["record_again"].startswith("Cannot read Cy.m4a: it is not audio")
    assert "left out: 'Dee.key'\n" in report.output
    page = (tmp_path / "report.html").read_text("utf-8")
    assert str(tmp_path) not in page
    assert "data-clip=" not in page
    for target in re.findall(r'(?:href|src)="([^"]+)"', page):
        assert target.startswith("data:") or target == "#" or f'id="{target[1:]}"' in page


def test_names_stay_text_in_the_page_and_the_sheet(report, tmp_path):
    names = ['<img src=x onerror="a()">', "=SUM(A1)", 'O"Neil, Pat']
    odd = result(word("<b>", "θ", "s"))
    lines = [line(odd, speaker=name, l1=name, text="<b>") for name in names]
    (tmp_path / "r.jsonl").write_text("".join(lines), "utf-8")
    assert list(report("r.jsonl")) == [names[0], "'=SUM(A1)", names[2]]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<img" not in page
    assert all(name in visible(page) for name in [*names, "<b>"])
    sheet = re.search(r'students.csv" href="data:text/csv;base64,(.*?)"', page)[1]
    assert base64.b64decode(sheet) == (tmp_path / "rows.csv").read_bytes()


def test_results_are_selected_and_a_repeated_line_counts_once(report, tmp_path):
    lines = line(LISPED, id="1", speaker="Ana", l1="French") + line(CLEAN, id="2", audio="a/Bo.wav")
    (tmp_path / "r.jsonl").write_text(lines + "\n" + lines, "utf-16", newline="\r\n")
    assert [row["recordings"] for row in report("r.jsonl").values()] == ["1", "1"]
    assert list(report("r.jsonl", "--learner", "bo")) == ["Bo"]
    assert report("r.jsonl", "--l1", "french")["Ana"]["habits"] == "think_sink"
    with pytest.raises(AccentorError, match="some are: Ana, Bo"):
        report("r.jsonl", "--learner", "Cy")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (line(CLEAN) + line(LISPED)[:99], [], "line 2"),
        (line(CLEAN, recorded_at="Monday"), [], "line 1"),
        (line(result(word("sju", "ɧ"))), [], "--pack"),
        (line(LISPED, audio="gone.wav"), ["--audio"], "--audio-folder"),
        (line(LISPED, audio="gone.wav"), ["--method", "ldm"], "--audio-folder"),
        (line(CLEAN), ["--out", "r.jsonl"], "is an input"),
        ('{"audio": "a.wav"}', [], "--text-file"),
        ('{"audio": "a.wav"}', ["--text", "?!"], "no words"),
    ],
    ids=range(8),
)
def test_bad_input_is_named_and_nothing_is_written(report, tmp_path, content, options, message):
    (tmp_path / "r.jsonl").write_text(content, "utf-8")
    with pytest.raises(AccentorError, match=message):
        report("r.jsonl", *options)
    assert [each.read_text("utf-8") for each in tmp_path.iterdir()] == [content]


def test_the_classifier_reads_the_audio_again_with_each_front_end(report, tmp_path, scored):
    lines = [line(scored, id=str(take), speaker="Ana", audio=AUDIO.name) for take in range(3)]
    (tmp_path / "r.jsonl").write_text("".join(lines), "utf-8")
    options = "--method", "ldm", "--audio", "--sounds-csv", "sounds.csv"
    report("r.jsonl", "--audio-folder", AUDIO.parent, *options)
    sounds = {(row["features"], row["phone"]): row for row in rows_of(tmp_path / "sounds.csv")}
    assert sounds["whisper", "ɹ"]["replaced_by"] == "n:3"
    assert ("mfcc", "ɹ") in sounds
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "What the classifier hears instead" in page
    clips = json.loads(re.search(r'id="clips">(.*?)</script>', page)[1])
    assert clips.keys() == set(re.findall(r'data-clip="(\d+)"', page)) != set()


def test_a_missing_text_is_named_and_free_speech_is_labelled(report, tmp_path):
    (folder := tmp_path / "class").mkdir()
    for name in ("Ana.wav", "Ben.wav"):
        shutil.copyfile(AUDIO, folder / name)
    (folder / "ana.txt").write_text(WRONG_TEXT)
    rows = report(folder)
    assert "No text, so not marked: 'Ben'" in report.output
    assert (rows["Ben"]["total"], rows["Ben"]["record_again"]) == ("", "It has no text.")
    assert rows["Ana"]["total"]

    (tmp_path / "r.jsonl").write_text(
        line(LISPED, id="Ana") + line(CLEAN, id="Bo", free_speech=True)
    )
    assert [row["notes"][:11] for row in report("r.jsonl").values()] == ["", "Free speech"]
    assert "Free speech" in (tmp_path / "report.html").read_text("utf-8")


def test_results_with_no_speaker_follow_the_folders_rule(report, tmp_path):
    paths = ["/term/Ana/week1/1.wav", "/term/Ana/week2/1.wav", "/term/Ben/week1/1.wav"]
    (tmp_path / "r.jsonl").write_text("".join(line(CLEAN, audio=path) for path in paths))
    rows = report("r.jsonl")
    assert {name: row["recordings"] for name, row in rows.items()} == {"Ana": "2", "Ben": "1"}


def test_results_are_held_against_the_natives_of_the_model_that_scored_them(
    report, tmp_path, monkeypatch, syllabus
):
    asked = []
    loader = "accentor.diagnosis.syllabus.Syllabus"
    monkeypatch.setattr(loader, lambda *given: asked.append(given) or syllabus)
    (tmp_path / "r.jsonl").write_text(own := line(CLEAN, pack="en-us", features="mfcc"))
    report("r.jsonl")
    assert asked == [("en-us", "mfcc")]
    (tmp_path / "r.jsonl").write_text(own + line(CLEAN, pack="en-us", features="whisper"))
    with pytest.raises(AccentorError, match="mixes marks"):
        report("r.jsonl")


def test_a_plot_replaces_only_a_plot(scored, tmp_path):
    for name in ("a.png", "a.pdf"):
        Plot(AUDIO, tmp_path / name).draw(scored)
        Plot(AUDIO, tmp_path / name)
    imsave(tmp_path / "photo.png", np.eye(3))
    with pytest.raises(AccentorError, match="is not a plot"):
        Plot(AUDIO, tmp_path / "photo.png")


def test_an_unfinished_run_is_said_to_be(report, tmp_path):
    (tmp_path / "r.jsonl.unfinished").write_text(f"{JOURNAL_START}0\n1:1 {line(CLEAN)}")
    for source in ("r.jsonl", "r.jsonl.unfinished"):
        with pytest.raises(AccentorError, match="is unfinished: run it again"):
            report(source)
    (tmp_path / "r.jsonl").write_text(line(LISPED))
    report("r.jsonl")
    assert "is unfinished" in report.output
    assert "is unfinished" in (tmp_path / "report.html").read_text("utf-8")


def test_a_report_replaces_only_a_report_and_only_whole(report, tmp_path):
    (tmp_path / "r.jsonl").write_text(line(LISPED))
    report("r.jsonl")
    (tmp_path / "r.jsonl").write_text(line(CLEAN))
    (tmp_path / "marks.csv").write_text("student,mark\nAna,9")
    (tmp_path / "index.html").write_text("<!doctype html><title>My class</title>")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for options in (["--out", "index.html"], ["--out", "marks.csv"], ["--sounds-csv", "marks.csv"]):
        with pytest.raises(AccentorError, match="it exists and is not"):
            report("r.jsonl", *options)
    with pytest.raises(AccentorError, match="cannot write"), disk_full_after(4000):
        report("r.jsonl")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert report("r.jsonl")["r"]["total"] == "90.0"


class Contrary:
    """A method that flags just what posteriors pass."""

    method, features = "npad", None

    def rank(self, submissions):
        ranked = rank_sounds([each.result for each in submissions], NativeRates())
        return [RankedSound(s.phone, 2.0 * (not s.flagged), s.said, {}) for s in ranked[::-1]]


def test_agreement_counts_each_method_and_kind_of_listener(syllabus):
    students = diagnose(syllabus, *(submission(str(n), LISPED) for n in range(30)))[1:]
    trials = choose_trials(students, [Ranker("posterior", syllabus), Contrary()])
    bad = sum(trial.phone == "θ" for trial in trials)
    good = MAX_TRIALS - bad
    assert len(trials) == MAX_TRIALS
    assert min(good, bad) >= MAX_TRIALS / 4
    answers = [
        Answer(number, teaches, trial.phone != "θ" or not teaches, trial.flags)
        for number, trial in enumerate(trials)
        for teaches in (True, False)
    ]
    assert agreement_with_methods(answers) == [
        ("Teachers", "Posteriors", bad, bad, good, good),
        ("Teachers", "nPAD", good, 0, bad, 0),
        ("Others", "Posteriors", bad, 0, good, good),
        ("Others", "nPAD", good, 0, bad, bad),
    ]


def test_listeners_agreement_is_krippendorffs_alpha_by_its_definition():
    rng = np.random.default_rng(0)
    units = [list(rng.random(rng.integers(1, 5)) < rng.random()) for _ in range(30)]
    answers = [Answer(n, True, bool(each), {}) for n, unit in enumerate(units) for each in unit]
    paired = [unit for unit in units if len(unit) > 1]
    values = [each for unit in paired for each in unit]
    within = sum((a != b) / (len(unit) - 1) for unit in paired for a, b in permutations(unit, 2))
    expected = np.mean([a != b for a, b in permutations(values, 2)])
    (teachers,) = agreement_among_listeners(answers)
    assert teachers.alpha == pytest.approx(1 - within / len(values) / expected)
    assert teachers.pairs_alike == sum(a == b for u in paired for a, b in combinations(u, 2))


def test_npad_is_compared_but_never_advises(syllabus):
    assert [each.method for each in rankers_for("npad", syllabus)] == ["posterior", "npad"]
    rankers = [Ranker("posterior", syllabus), Contrary()]
    (ana,) = summarise([submission("Ana", LISPED)], syllabus, rankers)
    advice, compared = visible(render([ana])).split("Methods compared")
    assert [each.phone for each in ana.problem_sounds] == ["θ"]
    assert "nPAD" in compared and "nPAD" not in advice


def test_one_pupils_habit_is_not_the_classs(syllabus):
    others = [submission(str(n), CLEAN) for n in range(99)]
    everyone, *students = diagnose(syllabus, *others, submission("Ana", LISPED))
    assert (everyone.habits, everyone.worst_sounds) == ([], [])
    assert students[-1].habits and students[-1].problem_sounds


def test_a_teachers_rulings_move_every_figure_and_outlast_a_corrected_text():
    marked = result(SINK, MAP, OMITTED, MAP, total=60.0, completeness=75.0)
    right = overrule(marked, {0: True})
    assert (right.words[0].status, right.words[0].heard[0]) == ("ok", "θ")
    assert right.expected_errors["think_sink"] == right.expected_errors["accent"] == 0
    # Four phones of ten gain 40, and three words of four were said.
    assert (right.scores.accuracy, right.scores.total) == (96, 72)
    assert overrule(marked, {2: True}).scores.completeness == 100
    wrong = overrule(marked, {1: False})
    assert wrong.scores.total < 60
    paces = [each.delivery.words_correct_per_minute for each in (wrong, right)]
    assert paces == [200, 600]
    corrected = result(ISLAND, SINK, MAP)
    assert carried_over({0: True, 3: False}, marked, corrected) == {1: True}
