"""The CPU cost of `accentor batch --jobs 1`, decoding included. `python -m bench.batch`"""

import json
import resource
import subprocess
import tempfile
from pathlib import Path

from bench.classroom import ACCENTOR, Take, arguments, load_takes


def cpu_seconds(takes: list[Take], features: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        manifest, out = Path(folder, "manifest.jsonl"), Path(folder, "results.jsonl")
        rows = [json.dumps({"audio": str(take.path), "text": take.text}) for take in takes]
        manifest.write_text("\n".join(rows))
        command = [ACCENTOR, "batch", str(manifest), "--out", str(out), "--jobs", "1"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([*command, "--features", features], check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert not any("error" in json.loads(line) for line in out.read_bytes().splitlines())
    return sum(after[:2]) - sum(before[:2])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--takes", type=int, default=400)
    given = parser.parse_args()

    takes, peer = load_takes(given.takes)
    start_up = min(cpu_seconds(takes[:1], given.features) for _ in range(2))
    whole, seconds = cpu_seconds(takes, given.features), sum(take.seconds for take in takes)
    print(f"{len(takes)} recordings, {seconds:.0f} s; pocketsphinx {peer:.4f} CPU s a second")
    for name, cost in (
        ("the whole run", whole / seconds),
        ("less its start", (whole - start_up) / (seconds - takes[0].seconds)),
    ):
        print(f"batch, {name}: {cost:.4f} CPU s a second, {cost / peer:.2f} × pocketsphinx")


if __name__ == "__main__":
    main()
