"""The `accentor` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import sys

import typer

from accentor.cli.batch import batch
from accentor.cli.build_pack import build_pack
from accentor.cli.health import health
from accentor.cli.keygen import keygen
from accentor.cli.practice import practice
from accentor.cli.prepare import prepare
from accentor.cli.profile import profile
from accentor.cli.report import report
from accentor.cli.say import say
from accentor.cli.score import score
from accentor.cli.serve import serve
from accentor.cli.streams import print_in_utf8
from accentor.cli.train import train
from accentor.cli.web import web
from accentor.cores import keep_blas_to_one_thread
from accentor_protos.errors import AccentorError

app = typer.Typer(
    help="Judge pronunciation while the person is still speaking.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    score,
    say,
    practice,
    web,
    batch,
    report,
    serve,
    health,
    profile,
    keygen,
    prepare,
    train,
    build_pack,
):
    app.command()(command)


def main() -> None:
    print_in_utf8()
    keep_blas_to_one_thread()
    # The libraries make many lasting objects, and walking them slows a short run and its exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app()
    except AccentorError as error:
        sys.exit(f"error: {error}")
