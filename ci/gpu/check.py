"""Checks the CUDA build on a GPU, from the files that --pack has gathered.

It needs this checkout, Python with NumPy and PyTorch, and compute-sanitizer. It begins with a short
test of three ops, and each part then ends within its time. The exit status says whether every
result was right and no realistic problem took a slow path. A missed goal for speed is only
reported.
"""

import argparse
import importlib.util
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ci.gpu.bundle import AGAINST_CPU, HARNESS, LIBRARY, ROOT, pack
from ci.gpu.jobs import Job
from ci.gpu.speed import compare_speed

PARTS = ("ops", "speed", "conformance", "sanitizer")
SMOKE_SECONDS = 60  # It takes ten, unless the libraries have to come from a slow disk.
# The processes take turns on the GPU, so more of them only wait longer.
JOBS_AT_ONCE = 4
STRICT = {"RUNNEL_GPU_STRICT": "1"}
# Our kernels are all instances of templates in this namespace. NVIDIA's are left unchecked.
OWN_KERNELS = "--kernel-name=kns=runnel"
REALISTIC_TESTS = "Realistic*"


def search_path(*folders: Path) -> dict[str, str]:
    """Adds NVIDIA's wheels, which PyTorch brings, for a machine with no other cuDNN or cuBLASLt."""
    wheels = importlib.util.find_spec("nvidia")
    roots = (wheels and wheels.submodule_search_locations) or []
    found = [folder for root in roots for folder in sorted(Path(root).glob("*/lib"))]
    parts = [*folders, os.environ.get("LD_LIBRARY_PATH"), *found]
    return {"LD_LIBRARY_PATH": ":".join(str(part) for part in parts if part)}


def op_jobs(bundle: Path, library: Path) -> list[Job]:
    native = search_path(library.parent, bundle / "lib")

    def against_cpu(name: str, tests: str, settings: dict[str, str]) -> Job:
        command: list[str | Path] = [bundle / AGAINST_CPU]
        return Job(name, command, native | settings | {"GTEST_FILTER": tests}, is_gtest=True)

    cases = sorted(ROOT.glob("kernels/*/*.optest"))
    return [
        against_cpu("against the CPU", f"-{REALISTIC_TESTS}", {}),
        against_cpu("realistic problems", REALISTIC_TESTS, STRICT),
        against_cpu("realistic problems in TF32", REALISTIC_TESTS, STRICT | {"RUNNEL_TF32": "1"}),
        *(
            Job(f"op cases {i + 1}", [bundle / HARNESS, *cases[i::JOBS_AT_ONCE]], native, True)
            for i in range(JOBS_AT_ONCE)
        ),
    ]


def conformance_jobs(bundle: Path, library: Path) -> list[Job]:
    runner = bundle / "conformance/run"
    if not runner.is_file():
        print("The bundle holds no conformance suites.")
        return []
    lines = (ROOT / "ci/conformance_floors_gpu.txt").read_text().splitlines()
    floors = {words[0]: words[1] for words in map(str.split, lines) if words[0] != "#"}
    del floors["shapes"]  # It runs no kernel.
    command: list[str | Path] = [sys.executable, "-B", "-m", "ci.gpu.conformance", runner]
    command += ["--lib", library, "--failures=100"]
    return [
        Job(f"conformance {suite}", [*command, "--at-least", floor, suite], search_path())
        for suite, floor in floors.items()
    ]


def sanitizer_jobs(bundle: Path, library: Path) -> list[Job]:
    def sanitized(tool: str, tests: str) -> Job:
        command: list[str | Path] = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=99"]
        # NVIDIA's libraries make calls that they expect to fail.
        command += [OWN_KERNELS, "--report-api-errors=no", bundle / AGAINST_CPU]
        settings = search_path(library.parent, bundle / "lib") | {"GTEST_FILTER": tests}
        return Job(f"{tool} {tests.replace('*', '').replace(':', ' ')}", command, settings, True)

    with_shared_memory = "Reduction*:Attention*:*Transposes*:*BatchNorms"
    return [
        sanitized("memcheck", "Elementwise*:Movement*:Training*"),
        sanitized("memcheck", "Reduction*:Attention*"),
        sanitized("memcheck", "AgainstCpu*"),
        sanitized("racecheck", with_shared_memory),
        sanitized("synccheck", with_shared_memory),
    ]


JOBS = {"ops": op_jobs, "conformance": conformance_jobs, "sanitizer": sanitizer_jobs}


def run_part(part: str, args: argparse.Namespace, logs: Path) -> list[bool]:
    print(f"== {part}")
    deadline = time.monotonic() + args.seconds
    if part == "speed":
        options = [f"--torch-device={args.torch_device}", "--batches", *map(str, args.batches)]
        return [compare_speed(args.library, search_path() | STRICT, options, deadline, logs)]
    with ThreadPoolExecutor(args.jobs) as pool:
        jobs = JOBS[part](args.bundle, args.library)
        return list(pool.map(lambda job: job.run(deadline, logs), jobs))


def parse_arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(prog="ci/gpu_check", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument("--pack", action="store_true", help="build the bundle; needs no GPU")
    parser.add_argument("--bundle", type=path, default=ROOT / "gpu_bundle", help="its folder")
    parser.add_argument("--logs", type=path, help="a folder for the archive; default: the bundle's")
    parser.add_argument("--seconds", type=float, default=260, help="the limit for each part")
    parser.add_argument("--jobs", type=int, default=JOBS_AT_ONCE, help="how many run at a time")
    parser.add_argument("--library", type=path, help="another libtensorflow.so.2 to check")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 64], help="sizes to time")
    parser.add_argument("--torch-device", default="cuda", help="where PyTorch runs")
    args = parser.parse_args()
    args.parts = args.parts or PARTS
    args.logs = args.logs or args.bundle
    args.library = args.library or args.bundle / LIBRARY
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}")
    if not args.pack and not (args.bundle / LIBRARY).is_file():
        parser.error(f"{args.bundle} holds no library; run ci/gpu_check --pack where nvcc is")
    return args


def main() -> int:
    start = time.monotonic()
    args = parse_arguments()
    if args.pack:
        pack(args.bundle, ROOT.parent / "shared/conformance")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        logs = Path(folder)
        command = [sys.executable, "-B", "-m", "ci.gpu.smoke", args.library]
        results = [
            Job("three ops", command, search_path() | STRICT).run(start + SMOKE_SECONDS, logs)
        ]
        try:
            for part in args.parts if results[0] else ():
                results += run_part(part, args, logs)
        finally:
            name = args.logs / "_".join(["gpu_logs", *args.parts])
            archive = shutil.make_archive(str(name), "gztar", logs)
    print(f"The logs are in {archive}. It took {time.monotonic() - start:.0f} s.")
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
