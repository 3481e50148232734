"""`accentor score`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import msgspec
from typer import Argument, BadParameter, Option


def score(
    audio: Annotated[Path, Argument(help="A recording: WAV, MP3, M4A, WebM, FLAC, Ogg…")],
    text: Annotated[str | None, Option(help="What the speaker was asked to read.")] = None,
    text_file: Annotated[Path | None, Option(help="The same, from a file.")] = None,
    json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    events: Annotated[bool, Option("--events", help="Print every event, a line each.")] = False,
    pack: Annotated[str, Option(help="A pack's name or folder.")] = "en-us",
    features: Annotated[
        str | None, Option(help="whisper, mfcc or mfcc-ldm.", show_default="the pack's first")
    ] = None,
    lexicon: Annotated[Path | None, Option(help="A file of your own pronunciations.")] = None,
    accent: Annotated[str | None, Option(help="Also accept en-gb, or any native accent.")] = None,
    strictness: Annotated[str, Option(help="lenient, normal or strict.")] = "normal",
) -> None:
    """Score one recording against its text."""
    if (text is None) == (text_file is None):
        raise BadParameter("give either --text or --text-file")
    if json and events:
        raise BadParameter("give either --json or --events")

    from accentor.engine import Engine
    from accentor.manifest import read_text_file

    text = read_text_file(text_file) if text_file else text
    engine = Engine.load(pack, features=features)
    options: dict[str, Any] = {"accent": accent, "strictness": strictness, "lexicon": lexicon}
    if events:
        for event in engine.events(audio, text, **options):
            _print_json(event)
    elif json:
        _print_json(engine.score(audio, text, **options))
    else:
        from accentor.cli.table import print_result

        print_result(engine.score(audio, text, **options), engine.vocabulary.rules.descriptions)


def _print_json(content: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(content) + b"\n")
    sys.stdout.buffer.flush()
