"""What a run leaves behind, and where it runs."""

import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

import pytest
from numba.core.caching import FunctionCache

from accentor import environment

EXAMPLES = Path(__file__).parents[1] / "examples"
SET_BY_ACCENTOR = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")
FOLDERS = ("ACCENTOR_CACHE", "NUMBA_CACHE_DIR", "HF_HOME", "XDG_CACHE_HOME")


def python(code, *arguments, **variables):
    inherited = {key: value for key, value in os.environ.items() if key not in SET_BY_ACCENTOR}
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, env=inherited | variables, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def test_no_library_keeps_telemetry(tmp_path):
    code = (
        "import accentor.runtime, huggingface_hub.constants as c;print(c.HF_HUB_DISABLE_TELEMETRY)"
    )
    assert python(code, HOME=str(tmp_path), XDG_CACHE_HOME=str(tmp_path)).strip() == "True"
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("engine")
def test_phones_are_printed_under_a_locale_that_lacks_them():
    arguments = ["score", EXAMPLES / "think.wav", "--text", "I thing the leather"]
    code = "from accentor.cli import main; main()"
    assert "/θ/" in python(code, *arguments, PYTHONIOENCODING="cp1252")


@pytest.fixture
def read_only(monkeypatch, tmp_path):
    """Only the temporary folder can be written. bench.confinement uses real mounts."""
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    kept = {key: value for key, value in os.environ.items() if key not in FOLDERS}
    monkeypatch.setattr(os, "environ", kept | {"HOME": str(tmp_path / "home")})
    monkeypatch.setattr(os, "access", lambda path, _: Path(path).is_relative_to(temporary))
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    return temporary


def test_with_nowhere_else_to_write_caches_go_to_a_private_temporary_folder(read_only):
    environment.prepare_environment()
    (private,) = read_only.iterdir()
    assert private.stat().st_mode & 0o077 == 0
    assert all(Path(os.environ[name]).is_relative_to(private) for name in FOLDERS[:3])


def test_a_temporary_folder_that_others_can_write_is_not_used(read_only):
    planted = read_only / f"accentor-cache-{os.getuid()}"
    planted.mkdir()
    planted.chmod(0o777)
    environment.prepare_environment()
    assert not Path(os.environ["NUMBA_CACHE_DIR"]).is_relative_to(planted)


def test_code_compiled_into_a_read_only_cache_is_still_used(read_only, tmp_path):
    compiled = tmp_path / "cache/numba/lattice_1/step.nbi"
    compiled.parent.mkdir(parents=True)
    compiled.write_text("compiled")
    os.environ["ACCENTOR_CACHE"] = str(tmp_path / "cache")
    environment.prepare_environment()
    copy = Path(os.environ["NUMBA_CACHE_DIR"], "lattice_1/step.nbi")
    assert copy.is_relative_to(read_only) and copy.read_text() == "compiled"


@pytest.mark.parametrize("elsewhere", [False, True])
def test_compiled_code_is_forgotten_when_its_source_is_upgraded(tmp_path, monkeypatch, elsewhere):
    compiled = str(tmp_path / "numba") if elsewhere else None
    monkeypatch.setattr("numba.config.CACHE_DIR", compiled)
    source = tmp_path / "package/lattice/step.py"
    source.parent.mkdir(parents=True)
    source.write_text("def step(): pass")
    cache = FunctionCache(runpy.run_path(str(source))["step"])
    cache.flush()  # writes an index where numba would
    (index,) = tmp_path.rglob("*.nbi")
    environment.forget_outdated_code(tmp_path / "package", compiled)
    assert index.exists()
    os.utime(source, (time.time() + 9,) * 2)
    environment.forget_outdated_code(tmp_path / "package", compiled)
    assert not index.exists()
