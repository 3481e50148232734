"""Synthesise examples/think.wav: its text, with "sink" in place of "think"."""

import re
from pathlib import Path

from accentor.lexicon.language import Language
from accentor.lexicon.phones import Pronunciation
from accentor.pack import BUILT_IN
from bench import corpus
from bench.synthesis import Voice

EXAMPLES = Path(__file__).parents[1] / "examples"
_WEAK = {"the": "ð ə0", "will": "w ɪ0 l", "be": "b i0"}


def main() -> None:
    language = Language.load(BUILT_IN / "en-us")
    said = (EXAMPLES / "think.txt").read_text().replace("think", "sink")
    words: list[Pronunciation | str] = [
        language.phones.parse(_WEAK[word].split()) if word in _WEAK else language.lookup(word)[0]
        for word in re.findall(r"\w+", said)
    ]
    samples = Voice(language.phones).say([*words, "."])
    corpus.write_wav(corpus.pcm(samples), EXAMPLES / "think.wav")


if __name__ == "__main__":
    main()
