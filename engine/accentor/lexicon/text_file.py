"""The one place where a user's file becomes text."""

import json
from pathlib import Path

from accentor_protos.errors import AccentorError, ErrorCode


def read_text(path: Path, code: ErrorCode) -> str:
    """UTF-8, or the UTF-16 that Windows calls Unicode. Every line ends with `\\n`."""
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise AccentorError(code, f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise AccentorError(
            code, f"{path}, line {line}: this is not UTF-8 text; save it as text or CSV in UTF-8"
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")
