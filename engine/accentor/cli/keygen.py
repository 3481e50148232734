"""`accentor keygen`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def keygen(
    name: Annotated[str, Argument(help="Whose keys these are, such as engine or tutor.")],
    out: Annotated[Path, Option(help="The folder to write them to.")] = Path(),
) -> None:
    """Make a key pair for an engine or a client."""
    from accentor.server.keys import create_keys

    public, secret = create_keys(name, out)
    print(f"{public}: give this to the other side\n{secret}: keep this private")
