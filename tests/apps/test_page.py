"""The page in Chromium, on a remote engine, with a recording as the microphone."""

import json
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from bench.browser import CHROMIUM, SCORES, chromium, shown_scores, visit, web_server
from tests.apps.material import AUDIO, RICE, WRONG_TEXT
from tests.apps.own_site import site_with
from tests.parrot import Parrot

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes.split(","))], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


# Keeps the microphone's track in reach, or puts a dead one in its place.
MICROPHONE = """(isDead) => {
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  const dead = async () => new AudioContext().createMediaStreamDestination().stream;
  const chosen = isDead ? dead : open;
  navigator.mediaDevices.getUserMedia = async (asked) => (window.media = await chosen(asked));
}"""
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("page") / "data"


@pytest.fixture(scope="module")
def site(served, data):
    with web_server("--connect", served["bind"], "--text", WRONG_TEXT, "--data", str(data)) as link:
        yield link


@pytest.fixture(scope="module")
def browser():
    with chromium(AUDIO) as browser:
        yield browser


@pytest.fixture
def page(browser, site):
    with browser.new_page(viewport={"width": 320, "height": 640}) as page:
        faults, own = [], site.partition("?")[0]
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda ask: own in ask.url or faults.append(ask.url))
        visit(page, site)
        yield page
        assert faults == [] and page.evaluate("document.documentElement.scrollWidth") == 320


def drop(page, content=None, name="think.wav"):
    page.evaluate(DROP, [name, ",".join(map(str, content or AUDIO.read_bytes()))])


def use_text(page, text):
    page.click("#edit")
    page.fill("#own", text)
    page.click("#editor button")


def watch_frames(page):
    """For each stream, what the page sent."""
    streams = []

    def watch(socket):
        streams.append(sent := [])
        socket.on("framesent", lambda frame: sent.append(frame))

    page.on("websocket", watch)
    return streams


def seconds_played(page, button):
    page.evaluate("played.length = 0")
    button.click()
    expect(page.locator(".playing")).to_have_count(0)
    return page.evaluate("played.reduce((sum, piece) => sum + piece.seconds, 0)")


def test_the_microphone_gets_provisional_verdicts_and_the_engines_scores(page, engine):
    streams, typed = watch_frames(page), WRONG_TEXT.replace("rice", "nice")
    page.click("#edit")
    page.fill("#own", typed)  # and not "Use this text"
    page.press("#record", "Enter")
    scores = shown_scores(page)
    first = page.evaluate("firstVerdict")
    assert (first["state"], first["final"]) == ("listening", "false")
    assert first["mark"].endswith("…") and first["fill"] == "rgba(0, 0, 0, 0)"
    # A busy machine drops some of the microphone's audio, so the standard is what the page heard.
    start, *sent = streams[0]
    stream = engine.stream(typed, rate=json.loads(start)["rate"])
    audio = np.frombuffer(b"".join(each for each in sent if isinstance(each, bytes)), "<f4")
    expected = (stream.feed(audio) + stream.finish())[-1].result.scores
    assert scores == {name: pytest.approx(getattr(expected, name), abs=0.5) for name in SCORES}
    page.reload()
    expect(page.locator("#sentence")).to_have_text(typed)


def test_a_dropped_file_is_scored_explained_and_set_beside_the_voice(page, result):
    page.click("#listen")
    page.wait_for_function("() => played.some(({ peak }) => peak > 0.05)")
    drop(page)
    expected = {name: pytest.approx(getattr(result.scores, name), abs=2) for name in SCORES}
    assert shown_scores(page) == expected
    assert "/ɹ/ in “rice” sounded like /n/" in page.inner_text("#advice")
    rice, word = page.locator(".word").nth(RICE), result.words[RICE]
    assert seconds_played(page, rice) == pytest.approx(word.end - word.start + 0.08, abs=0.1)
    assert "✗" in rice.inner_text() and "mispronounced" in rice.get_attribute("aria-label")
    assert rice.locator("u").inner_text() == "r"
    assert page.inner_text("#word .tip") == word.phones[0].tip
    aim, said = (each.get_attribute("aria-label") for each in page.locator("#word .mouth").all())
    assert "rhotic" in aim and "nasal" in said
    page.wait_for_selector("#model-legend")
    for line in ("pitch", "model"):
        assert page.get_attribute(f"#wave .{line}", "d").count("L") > 10
    for is_playing in (True, False):  # its button stops it
        page.click("#hear-all")
        assert page.locator(".playing").count() == is_playing


def test_a_word_is_tried_again_in_its_own_readings_and_no_try_is_lost(page):
    use_text(page, "I sink the weather will be very nice march 3")
    drop(page)
    shown_scores(page)
    last, streams = page.locator(".word").last, watch_frames(page)
    first_try = seconds_played(page, last)
    page.click("#retry")
    expect(page.locator("#word-status")).to_contain_text("Listening")
    expect(page.locator("#word-status")).to_be_in_viewport()
    expect(page.locator("#tries button")).to_have_count(2)
    starts = [json.loads(sent[0]) for sent in streams]
    assert any("θ ɝ1 d" in start.get("pronunciations", {}).get("3", "") for start in starts)
    page.locator(".word").first.click()
    assert seconds_played(page, last) == first_try
    expect(page.locator("#tries button")).to_have_count(2)


def test_a_failed_take_names_its_true_cause_and_leaves_the_earlier_one(page):
    def fails(cause):
        expect(page.locator("body[data-state=ready] #status.failed")).to_contain_text(cause)
        assert shown_scores(page) == scores and page.is_visible("#earlier")

    drop(page)
    scores = shown_scores(page)
    assert not page.is_visible("#earlier")
    drop(page, b"not audio", "<b>notes</b>.txt")
    fails("<b>notes</b>.txt is not a recording")

    page.evaluate(MICROPHONE, False)
    page.click("#record")
    page.wait_for_selector("body[data-state=listening]")
    page.evaluate("media.getAudioTracks()[0].dispatchEvent(new Event('ended'))")
    fails("unplugged")

    page.evaluate(MICROPHONE, True)
    page.click("#record")
    expect(page.locator("#status")).to_contain_text("muted")
    page.click("#record")
    fails("sending no sound")

    page.route("**/*", lambda route: route.abort())
    page.click("#record")
    fails("Accentor is not answering")

    page.clock.install()
    page.evaluate("() => { window.fetch = () => new Promise(() => {}) }")  # a hung server
    page.click("#record")
    expect(page.locator("#status")).to_have_text("One moment…")
    page.clock.fast_forward(8000)
    fails("Accentor is not answering")


def test_a_passage_keeps_the_coming_lines_in_view_and_starts_at_its_start(page):
    use_text(page, "Gardens need water every single morning. " * 8 + WRONG_TEXT + " Goodbye." * 40)
    with page.expect_request("**/v1/say*") as first:  # the voice starts on one sentence
        page.click("#listen")
    assert first.value.post_data_json["text"] == "Gardens need water every single morning. "
    page.evaluate("document.getElementById('sentence').scrollTop = 9999")
    page.click("#record")
    page.wait_for_selector(".word")
    assert page.evaluate("document.getElementById('sentence').scrollTop") == 0
    page.keyboard.press("Escape")
    below = page.evaluate("""async () => {
      const { showWords, showSpeaking } = await import("/static/practice/sentence.js");
      const words = Array.from({ length: 90 }, (_, index) => ({ index, text: "word", span: [5 * index, 5 * index + 4] }));
      showWords("word ".repeat(90), words);
      showSpeaking(40);
      const [box, word] = ["#sentence", ".speaking"].map((each) => document.querySelector(each).getBoundingClientRect());
      return word.top >= box.top && (box.bottom - word.bottom) / word.height;
    }""")  # fmt: skip  # noqa: E501
    assert below >= 2  # lines


def test_a_learners_text_stays_text(page):
    use_text(page, "?!")
    drop(page)
    expect(page.locator("#status.failed")).to_contain_text("has no words")
    use_text(page, "🙂 I sink <i>the weather</i>")
    drop(page)
    shown_scores(page)
    bare = page.eval_on_selector(
        "#sentence", "p => (p.querySelectorAll('small').forEach(s => s.remove()), p.textContent)"
    )
    assert bare == "🙂 I sink <i>the weather</i>"


def test_recording_can_be_stopped_and_cancelled_by_keyboard(page):
    use_text(page, WRONG_TEXT + " Goodbye, everybody.")
    page.keyboard.press("Space")
    page.wait_for_selector("body[data-state=listening]")
    page.keyboard.press("Escape")
    page.wait_for_selector("#status:text('Cancelled')")
    page.keyboard.press("Space")
    page.wait_for_selector(".word[data-status=ok] >> nth=2")  # fewer may pass for another text
    page.keyboard.press("Space")
    assert shown_scores(page)["completeness"] < 100


def test_a_learner_is_kept_by_name_exported_and_deleted(page, data, result):
    name = "<i>José</i>/.."
    page.click("nav >> text=Today")
    expect(page.locator("#welcome")).to_contain_text(str(data))
    page.fill("#name", name)
    page.keyboard.press("Enter")
    page.press("#begin", "Enter")
    page.click("#step-next")
    page.reload()
    expect(page.locator("#step-title")).to_contain_text("2 of")
    assert not data.exists()
    page.click("nav >> text=Practise")
    drop(page)
    total = shown_scores(page)["total"]
    page.evaluate("localStorage.clear()")
    page.goto(page.url.replace("#practise", "#progress"))
    page.reload()
    page.get_by_role("button", name=name).click()
    expect(page.locator(".figures b").first).to_have_text(str(total))
    assert page.locator(".tile b").first.inner_text() == "ɹ"
    page.locator(".tile").first.click()
    page.click("#drill")
    page.click("#step-next")
    page.wait_for_function("() => played.some(({ peak }) => peak > 0.05)")
    page.locator(".choice").first.click()
    expect(page.locator(".ear")).to_contain_text("it was “")
    page.click("nav >> text=Progress")
    with page.expect_download() as download:
        page.click("#export")
    assert len(json.loads(Path(download.value.path()).read_bytes())["history"]) == 1
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#delete")
    expect(page.locator("#welcome")).to_be_visible()
    assert [b"Jos" in file.read_bytes() for file in data.iterdir()] == [False]
    assert "Jos" not in page.evaluate("JSON.stringify(localStorage)")


def test_free_speech_asks_before_its_download_and_shows_the_words_heard(browser, tmp_path):
    recogniser = Parrot(WRONG_TEXT.replace("weather", "~weather"))
    with site_with(recogniser, tmp_path) as (address, finish_download), browser.new_page() as page:
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(f"{address}#practise")
        page.click("#free")
        expect(page.locator("#offer")).to_contain_text("970 MB")
        page.click("#record")
        expect(page.locator("#status.failed")).to_contain_text("not ready")
        page.click("#offer button")
        expect(page.locator("#offer")).to_contain_text("485 of 970 MB")
        finish_download()
        expect(page.locator("#offer")).to_be_hidden()
        drop(page)
        shown_scores(page)
        marks = [word.get_attribute("data-status") for word in page.locator(".word").all()]
        assert marks == ["ok"] * 3 + ["doubted"] + ["ok"] * 3 + ["mispronounced", "ok"]
        assert (page.inner_text("#word h2"), faults) == ("rice", [])


def test_a_blocked_microphone_gets_advice(page):
    refuse = "async () => { throw new DOMException('', 'NotAllowedError') }"
    page.evaluate(f"() => {{ navigator.mediaDevices.getUserMedia = {refuse} }}")
    page.click("#record")
    expect(page.locator("#status.failed")).to_contain_text("Allow it")
