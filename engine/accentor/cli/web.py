"""`accentor web`."""

from __future__ import annotations

from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec.structs import asdict
from typer import Option

from accentor.cli import options
from accentor.cli import tutoring as shared

if TYPE_CHECKING:
    from accentor.coaching.coach import Coach
    from accentor.coaching.needs import Need
    from accentor.gateway.engines import EngineClient


def web(
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1; 0 picks a free one.")] = 5580,
    data: shared.Data = None,
    text: shared.Text = None,
    text_file: shared.TextFile = None,
    connect: options.Connect = None,
    key: options.Key = None,
    engine_key: options.EngineKey = None,
    pack: options.Pack = "en-us",
    features: options.Features = None,
    recogniser: options.Recogniser = None,
    accent: options.Accent = None,
    strictness: options.Strictness = "normal",
) -> None:
    """Practise, or mark a class's recordings, in a browser on this computer."""
    from accentor.coaching.coach import Coach
    from accentor.data_folder import data_folder
    from accentor.diagnosis.classes.routes import Classes
    from accentor.diagnosis.syllabus import Syllabus
    from accentor.gateway.practice import Practice
    from accentor_clients.web.site import listen, make_site, serve

    folder = data_folder(data)
    course = shared.load_course(pack, text, text_file)
    engine = shared.open_engine(
        connect, key, engine_key, pack, features, recogniser, accent=accent, strictness=strictness
    )
    with listen(port) as listener, engine as judge:
        client, coach = _client(judge, connect, key, engine_key), Coach(pack)
        chosen = {"accent": accent, "strictness": strictness, **asdict(judge.model)}
        practice = Practice(
            engine=client,
            coach=coach,
            notebook=shared.open_notebook(folder, pack, judge.model),
            sentences=course.sentences,
            starts_with_text=text is not None or text_file is not None,
            fields={name: value for name, value in chosen.items() if value},
            needs=_needs(coach, accent, judge, recogniser),
        )
        syllabus = cache(partial(Syllabus, pack, features))  # a learner never needs it
        site = make_site(practice, Classes(folder, judge.open_stream, syllabus))
        serve(site, listener, partial(_announce, folder))


def _client(
    judge: shared.Judge, connect: str | None, key: Path | None, engine_key: Path | None
) -> EngineClient:
    from accentor.gateway.embedded import EmbeddedClient
    from accentor_clients import AsyncClient

    if judge.engine:
        return EmbeddedClient(judge.engine)
    assert connect
    return AsyncClient(connect, key=key, engine_key=engine_key, retry_for=0)


def _needs(
    coach: Coach, accent: str | None, judge: shared.Judge, recogniser: str | None
) -> dict[str, Need]:
    from accentor.coaching.needs import Need
    from accentor.recognition import is_installed

    missing = None
    if judge.engine and is_installed() and coach.language_code and not recogniser:
        from accentor.recognition.models import missing_download, usual_model

        missing = missing_download(usual_model(coach.language_code))
    load = judge.engine.load_recogniser if judge.engine else lambda: None  # a server has its own
    needs = {"recogniser": Need(missing, load)}
    if coach.has_voice:
        needs["voice"] = Need(coach.voice(accent).download, coach.voice(accent).load)
    return needs


def _announce(folder: Path, address: str) -> None:
    print(f"Open {address} in your browser. Ctrl-C stops it.")
    print(f"What you keep goes in {folder}", flush=True)
