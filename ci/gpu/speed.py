"""Times the networks on the library and on eager PyTorch, and compares their results."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ci.gpu.jobs import Job


@dataclass(frozen=True)
class Comparison:
    """Each side is a contender's name, and one of timing.py's precisions."""

    title: str
    ours: tuple[str, str]
    theirs: str
    tolerance: float  # Of the largest error, as a share of the largest result.


COMPARISONS = (
    Comparison("float", ("defaults", "float"), "float", 1e-4),
    Comparison("TF32", ("TF32", "float"), "tf32", 1e-2),
    Comparison("bfloat16", ("defaults", "bfloat16"), "bfloat16", 1e-1),
    Comparison("each side's defaults", ("defaults", "float"), "default", 1e-2),
    Comparison("float, not replayed", ("not replayed", "float"), "float", 1e-4),
)
SETTINGS = {
    "defaults": {},
    "TF32": {"RUNNEL_TF32": "1"},
    "not replayed": {"RUNNEL_CUDA_GRAPHS": "0"},
}


def compare_speed(
    library: Path, environment: dict[str, str], options: list[str], deadline: float, logs: Path
) -> bool:
    """Prints the times. False if a contender fails, or a result differs from PyTorch's in float."""
    import numpy as np

    def measure(name: str, which: str, precisions: set[str], settings: dict[str, str]) -> Any:
        file = logs / "timing.npz"
        command = [sys.executable, "-B", "-m", "ci.gpu.timing", which, f"--output={file}"]
        command += [*options, "--precisions", *sorted(precisions)]
        if not Job(f"timing {name}", [*command], settings).run(deadline, logs):
            return {}
        measured = dict(np.load(file))
        file.unlink()
        return measured

    ours = {
        name: measure(
            name,
            f"--library={library}",
            {each.ours[1] for each in COMPARISONS if each.ours[0] == name},
            environment | settings,
        )
        for name, settings in SETTINGS.items()
    }
    theirs = measure("PyTorch", "--torch", {each.theirs for each in COMPARISONS}, {})
    passed = bool(theirs) and all(ours.values())
    cases = [key.removeprefix("time float ") for key in theirs if key.startswith("time float ")]
    for each in COMPARISONS:
        contender, precision = each.ours
        for case in cases if ours[contender] else []:
            seconds = ours[contender][f"time {precision} {case}"]
            their_seconds = theirs[f"time {each.theirs} {case}"]
            result = ours[contender][f"result {precision} {case}"]
            wanted = theirs[f"result float {case}"]
            error = np.abs(result - wanted).max() / np.abs(wanted).max()
            is_right = bool(error <= each.tolerance)
            passed &= is_right
            goal = 2 if case.endswith("batch 1") else 1
            verdict = "met" if their_seconds >= goal * seconds else "missed"
            print(
                f"{each.title}, {case}: {seconds * 1e3:.3f} ms, PyTorch {their_seconds * 1e3:.3f}:",
                f"{their_seconds / seconds:.2f}x of {goal}x {verdict}; error {error:.0e}",
                *([] if is_right else ["WRONG"]),
            )
    return passed
