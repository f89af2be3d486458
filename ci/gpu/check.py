"""Checks the CUDA build on a GPU within 8 minutes, from the files that --pack has gathered.

It needs this checkout, Python with NumPy and PyTorch, and compute-sanitizer. The exit status says
whether every result was right; a missed goal for speed is only reported.
"""

import argparse
import contextlib
import importlib.util
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from ci.gpu.bundle import AGAINST_CPU, HARNESS, LIBRARY, ROOT, pack

PARTS = ("ops", "conformance", "sanitizer", "replay", "speed")
# From the start. The timings come last, with the GPU to themselves.
CORRECTNESS_SECONDS = 300
TOTAL_SECONDS = 470
SANITIZED_FAMILIES = ("array", "math", "nn", "product", "random", "state")
REPLAY = {"RUNNEL_CUDA_GRAPHS": "1"}
# Of the largest error, as a share of the largest result.
TOLERANCES = {"float": 1e-3, "TF32": 3e-2}


@dataclass
class Job:
    name: str
    command: list[str | Path]
    environment: dict[str, str] = field(default_factory=dict)

    def run(self, deadline: float, logs: Path) -> bool:
        """Writes a log and prints one line. A job that passes the deadline is killed, and fails."""
        start = time.monotonic()
        log = logs / f"{self.name.replace(' ', '_')}.log"
        with log.open("wb") as output:
            problem = self.outcome(deadline - start, output.fileno())
        lines = log.read_text(errors="replace").splitlines()
        seconds = time.monotonic() - start
        verdict = "FAILED" if problem else "ok"
        summary = problem or "".join(lines[-1:])
        report = f"{verdict:6} {self.name} ({seconds:.0f} s): {summary}\n"
        report += "".join(f"    {line[:200]}\n" for line in lines[-6:] if problem)
        print(report, end="")  # In one piece, because jobs run side by side.
        return not problem

    def outcome(self, seconds: float, output: int) -> str:
        try:
            process = subprocess.Popen(
                self.command,
                cwd=ROOT,
                env=os.environ | self.environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            return str(error)
        try:
            return f"exit status {process.returncode}" if process.wait(seconds) else ""
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            return "out of time"


def search_path(*folders: Path) -> dict[str, str]:
    """Adds NVIDIA's wheels, which PyTorch brings, for a machine with no other cuDNN or cuBLASLt."""
    wheels = importlib.util.find_spec("nvidia")
    roots = (wheels and wheels.submodule_search_locations) or []
    found = [folder for root in roots for folder in sorted(Path(root).glob("*/lib"))]
    parts = [*folders, os.environ.get("LD_LIBRARY_PATH"), *found]
    return {"LD_LIBRARY_PATH": ":".join(str(part) for part in parts if part)}


def correctness_jobs(bundle: Path, library: Path, parts: list[str]) -> list[Job]:
    native = search_path(library.parent, bundle / "lib")

    def harness(*families: str) -> list[str | Path]:
        cases = [path for name in families for path in ROOT.glob(f"kernels/{name}/**/*.optest")]
        return [bundle / HARNESS, "--gtest_brief=1", *sorted(cases)]

    def conformance(suite: str, floor: str) -> list[str | Path]:
        runner = bundle / "conformance/run"
        return [sys.executable, runner, "--lib", library, "--at-least", floor, suite]

    def sanitizer(tool: str) -> list[str | Path]:
        # NVIDIA's libraries make calls that they expect to fail.
        quiet = ["--report-api-errors=no"] if tool == "memcheck" else []
        return ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=99", *quiet]

    lines = (ROOT / "ci/conformance_floors.txt").read_text().splitlines()
    floors = {words[0]: words[1] for words in map(str.split, lines) if words[0] != "#"}
    del floors["shapes"]  # It runs no kernel.
    # One model's loss is compared as the bytes of a summary, which another order of sums changes.
    floors["models"] = str(float(floors["models"]) - 2.5)
    if not (bundle / "conformance").is_dir():
        print("The bundle holds no conformance suites.")
        floors = {}
    against_cpu: list[str | Path] = [bundle / AGAINST_CPU, "--gtest_brief=1"]
    jobs = {
        "ops": [Job("ops", harness("*"), native), Job("against the CPU", against_cpu, native)],
        "conformance": [
            Job(f"conformance {suite}", conformance(suite, floor), search_path())
            for suite, floor in floors.items()
        ],
        "sanitizer": [
            Job("memcheck against the CPU", sanitizer("memcheck") + against_cpu, native),
            Job("racecheck nn", sanitizer("racecheck") + harness("nn"), native),
            *(
                Job(f"memcheck {family}", sanitizer("memcheck") + harness(family), native)
                for family in SANITIZED_FAMILIES
            ),
        ],
        "replay": [
            Job(f"replay {suite}", conformance(suite, floors[suite]), search_path() | REPLAY)
            for suite in ("layers", "models")
            if floors
        ],
    }
    return [job for part in parts for job in jobs.get(part, [])]


def compare_speed(args: argparse.Namespace, library: Path, precision: str, deadline: float) -> bool:
    """Prints the times at one precision, and checks the results against PyTorch's."""
    import numpy as np

    tf32 = precision == "TF32"
    ours = search_path() | {"RUNNEL_TF32": str(int(tf32))}
    contenders: dict[str, tuple[list[str], dict[str, str]]] = {
        "PyTorch": ([f"--torch={args.torch_device}", *(["--tf32"] if tf32 else [])], {}),
        "plain": ([f"--library={library}"], ours | {"RUNNEL_CUDA_GRAPHS": "0"}),
        "replayed": ([f"--library={library}"], ours | REPLAY),
    }
    measured = {}
    for name, (options, environment) in contenders.items():
        file = args.logs / f"{name}_{precision}.npz"
        command = [sys.executable, "-B", "-m", "ci.gpu.timing", *options, f"--output={file}"]
        command += ["--batches", *map(str, args.batches)]
        if Job(f"timing {name} {precision}", [*command], environment).run(deadline, args.logs):
            measured[name] = dict(np.load(file))
            file.unlink()
    passed = len(measured) == len(contenders)
    theirs = measured.pop("PyTorch", {})
    for case in (key.removeprefix("time ") for key in theirs if key.startswith("time ")):
        their_time, wanted = theirs[f"time {case}"], theirs[f"result {case}"]
        goal = 2 if case.endswith("batch 1") else 1
        print(f"{case}, {precision}: PyTorch {their_time * 1e3:.3f} ms; the goal is {goal}x")
        for name, values in measured.items():
            seconds = values[f"time {case}"]
            error = np.abs(values[f"result {case}"] - wanted).max() / np.abs(wanted).max()
            is_right = bool(error <= TOLERANCES[precision])
            passed &= is_right
            verdict = (
                "WRONG" if not is_right else "met" if their_time >= goal * seconds else "missed"
            )
            speed = f"{seconds * 1e3:.3f} ms, {their_time / seconds:.2f}x"
            print(f"    {name}: {speed}, error {error:.1e}: {verdict}")
    return passed


def parse_arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(prog="ci/gpu_check", description=__doc__)
    parser.add_argument("--pack", action="store_true", help="build the bundle; needs no GPU")
    parser.add_argument("--bundle", type=path, default=ROOT / "gpu_bundle", help="its folder")
    parser.add_argument("--logs", type=path, help="a folder for the logs; default: BUNDLE/logs")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--library", type=path, help="another libtensorflow.so.2 to check")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 64], help="sizes to time")
    parser.add_argument("--torch-device", default="cuda", help="where PyTorch runs")
    args = parser.parse_args()
    args.logs = args.logs or args.bundle / "logs"
    if not args.pack and not (args.bundle / LIBRARY).is_file():
        parser.error(f"{args.bundle} holds no library; run ci/gpu_check --pack where nvcc is")
    return args


def main() -> int:
    start = time.monotonic()
    args = parse_arguments()
    if args.pack:
        pack(args.bundle, ROOT.parent / "shared/conformance")
        return 0
    args.logs.mkdir(parents=True, exist_ok=True)
    library = args.library or args.bundle / LIBRARY
    probe = Job("devices", [sys.executable, "-B", "-m", "ci.gpu.client", library])
    if not probe.run(start + CORRECTNESS_SECONDS, args.logs):
        return 1
    if "GPU" not in (args.logs / "devices.log").read_text().splitlines()[-1].split():
        print("The library finds no GPU, so the checks would only test the CPU.")
        return 1
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = correctness_jobs(args.bundle, library, args.only)
        results = list(pool.map(lambda job: job.run(start + CORRECTNESS_SECONDS, args.logs), jobs))
    if "speed" in args.only:
        results += [
            compare_speed(args, library, name, start + TOTAL_SECONDS) for name in TOLERANCES
        ]
    seconds = time.monotonic() - start
    print(
        f"{sum(results)} passed, {results.count(False)} failed in {seconds:.0f} s; see {args.logs}"
    )
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
