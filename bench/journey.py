"""A new learner's first day in Chromium, through the microphone, and the page after a restart.

python -m bench.journey [--pictures FOLDER] [--width 320] [--dark]

The learner is a second synthetic voice, which says /s/ for /θ/ and /w/ for /v/.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec.structs import replace
from playwright.sync_api import Page

from accentor.coaching.script import read_voices
from accentor.coaching.voice import Voice
from accentor.lexicon.pack_data import SoundChange
from accentor.pack import BUILT_IN, Vocabulary
from accentor_protos.coaching import SayRequest
from bench import corpus
from bench.browser import chromium, visit, web_server
from bench.synthesis import VOICES

ERRORS = {"θ": "s", "v": "w"}


def learner_voice() -> Voice:
    folder = BUILT_IN / "en-us"
    voices = read_voices(folder)
    usual = voices.voices["en-us"]
    slips = [SoundChange(phones=f" {right} ", become=f" {said} ") for right, said in ERRORS.items()]
    own = replace(usual, model=VOICES["john"], spelling=[*slips, *usual.spelling])
    voices = replace(voices, voices={"en-us": own})
    return Voice(folder, Vocabulary(folder).language, voices, "en-us")


def read_aloud(page: Page, voice: Voice, microphone: Path) -> None:
    speech = voice.say(SayRequest(text=page.inner_text("#sentence")))
    samples = np.pad(np.concatenate(list(speech.pieces())), speech.rate // 2)
    samples += np.random.default_rng(0).normal(0, 5e-4, len(samples))
    corpus.write_wav(corpus.pcm(0.9 * samples), microphone, speech.rate)
    page.click("#record")
    page.wait_for_selector("body[data-state=ready] #summary")


def follow_steps(page: Page, read: Callable[[], None], picture: Callable[[str], None]) -> None:
    page.click("#begin")
    while page.is_visible("#steps"):
        kind, done = page.get_attribute("#steps", "data-kind"), page.evaluate("played.length")
        if kind == "ear":
            page.wait_for_function("() => played.some(({ peak }) => peak > 0.05)")
            page.locator(".choice").first.click()
        elif kind == "sound":
            page.click("#step .play")
            page.wait_for_function(f"() => played.slice({done}).some(({{ peak }}) => peak > 0.05)")
        else:
            read()
        picture(str(kind))
        is_last = page.inner_text("#step-next") == "Finish"
        page.click("#step-next")
        if is_last:
            page.wait_for_selector("#plan")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pictures", type=Path)
    parser.add_argument("--width", type=int, default=1000)
    parser.add_argument("--dark", action="store_true")
    given, voice = parser.parse_args(), learner_voice()
    with TemporaryDirectory() as data, chromium(microphone := Path(data, "said.wav")) as browser:
        look = {"width": given.width, "height": 700}
        page = browser.new_page(viewport=look, color_scheme="dark" if given.dark else "light")  # type: ignore[arg-type]
        page.on("pageerror", lambda error: print("The page failed:", error))

        def picture(name: str) -> None:
            assert page.evaluate("document.documentElement.scrollWidth") <= given.width, name
            if given.pictures:
                page.screenshot(path=given.pictures / f"{name}.png", full_page=True)

        with web_server("--data", data) as link:
            visit(page, link)
            picture("welcome")
            page.fill("#name", "Ana")
            page.press("#name", "Enter")
            began = page.evaluate("performance.now()")
            follow_steps(page, lambda: read_aloud(page, voice, microphone), picture)
            print(f"The test took {(page.evaluate('performance.now()') - began) / 1000:.0f} s")
            picture("plan")
            drilled = [each.split("/")[1] for each in page.locator("#plan .play").all_inner_texts()]
            print(f"The learner's errors: {', '.join(ERRORS)}. Drilled: {', '.join(drilled)}")
            assert set(drilled) == set(ERRORS)
            follow_steps(page, lambda: read_aloud(page, voice, microphone), picture)
            assert "done" in page.inner_text("#plan h2")
        with web_server("--data", data) as link:  # on another port, so the browser knows nothing
            visit(page, link)
            page.click("#learners >> text=Ana")
            page.click("nav >> text=Progress")
            page.locator(".tile").first.click()
            picture("progress")
            weak = page.locator(".tile.weak b").all_inner_texts()
            figures = ", ".join(page.locator(".figures div").all_inner_texts())
            print(f"After a restart: {figures}; weak:", *weak)
            assert set(ERRORS) <= set(weak)


if __name__ == "__main__":
    main()
