"""From starting `accentor score`, offline and with warm caches, to its result.

`python -m bench.startup`
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench.classroom import ACCENTOR, arguments

EXAMPLES = Path(__file__).parents[1] / "examples"


def wall_seconds(command: list[str], offline: bool = True) -> float:
    environment = os.environ | ({"HF_HUB_OFFLINE": "1"} if offline else {})
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
    return time.perf_counter() - began


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=7)
    given = parser.parse_args()

    score = [ACCENTOR, "score", str(EXAMPLES / "think.wav"), "--features", given.features]
    score += ["--text-file", str(EXAMPLES / "think.txt")]
    imports = [sys.executable, "-c", "import numba, onnxruntime"]
    wall_seconds(score, offline=False)
    runs = [(wall_seconds(score), wall_seconds(imports)) for _ in range(given.runs)]
    ours, theirs = map(statistics.median, zip(*runs, strict=True))
    print(f"importing numba and onnxruntime: {theirs:.2f} s")
    print(f"accentor score: {ours:.2f} s, {ours / theirs:.2f} × the imports")


if __name__ == "__main__":
    main()
