"""python -m tests.benchmarks [AREA...]: time each command and public function, as a Markdown table."""

import sys
import tempfile
from importlib import import_module
from pathlib import Path


def duration(seconds):
    if seconds is None:
        return ""
    size, unit = next(
        (size, unit) for size, unit in [(1, "s"), (1e-3, "ms"), (1e-6, "µs")] if seconds >= size or unit == "µs"
    )
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


areas = sys.argv[1:] or sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
print("| Job | rulegen | Peer | Peer's time | Peer ÷ rulegen | Note |\n| --- | ---: | --- | ---: | ---: | --- |")
for area in areas:
    with tempfile.TemporaryDirectory() as folder:
        for timing in import_module(f"tests.benchmarks.bench_{area}").measure(Path(folder)):
            lead = f"{timing.peer_seconds / timing.seconds:.2f}" if timing.peer_seconds else ""
            cells = [
                timing.job,
                duration(timing.seconds),
                timing.peer,
                duration(timing.peer_seconds),
                lead,
                timing.note,
            ]
            print("| " + " | ".join(cells) + " |", flush=True)
