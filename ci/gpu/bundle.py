"""Builds and gathers the files that the checks need on a machine that has only Python and a GPU."""

import json
import lzma
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAX_BYTES = 56_000_000
LIBRARY = "lib/libtensorflow.so.2"
HARNESS = "bin/op_test"
AGAINST_CPU = "bin/against_cpu_test"
# Each built file's place in the bundle, and its target.
TARGETS = {
    LIBRARY: "//c:libtensorflow.so.2",
    HARNESS: "//kernels/math:op_test",
    AGAINST_CPU: "//kernels/cuda:against_cpu_test",
}
# What the tests take from the pinned prefix.
TEST_LIBRARIES = ("libgtest.so.*", "libgmock*.so.*", "libstdc++.so.6", "libgcc_s.so.1")


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def prefix(name: str) -> Path:
    return Path(subprocess.check_output([ROOT / "tools/prefix", name], text=True).strip())


def copy_binaries(bundle: Path) -> None:
    build = [str(ROOT / "tools/dev"), "bazel", "build", "--config=cuda"]
    subprocess.run([*build, *TARGETS.values()], check=True)
    files = {
        place: ROOT / "bazel-bin" / target.removeprefix("//").replace(":", "/")
        for place, target in TARGETS.items()
    }
    libraries = prefix("libraries") / "lib"
    for pattern in TEST_LIBRARIES:
        files |= {f"lib/{path.name}": path for path in libraries.glob(pattern)}
    strip = prefix("tools") / "bin/x86_64-conda-linux-gnu-strip"
    for place, source in files.items():
        (bundle / place).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([strip, "-o", bundle / place, source], check=True)
        (bundle / place).chmod(0o755)


def copy_files(source: Path, target: Path) -> None:
    """Leaves the copies writable, so that the next bundle can replace them."""
    for path in source.rglob("*"):
        if path.is_file():
            (target / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / path.relative_to(source))


def copy_conformance(source: Path, target: Path, room: int) -> str:
    """Copies the runner and the suites, with the smallest models that fit in `room` bytes."""
    copy_files(source, target)
    models = target / "cases/models"
    folders = sorted((path for path in models.iterdir() if path.is_dir()), key=size_of)
    excess = size_of(target) - room
    while folders and excess > 0:
        excess -= size_of(folders[-1])
        shutil.rmtree(folders.pop())

    def has_files(line: str) -> bool:
        case = json.loads(line)
        name: str = case.get("saved_model", case.get("graph_file", "."))
        return (models / name).exists()

    kept = total = 0
    for index in models.glob("*.jsonl.xz"):
        lines = lzma.decompress(index.read_bytes()).decode().splitlines(keepends=True)
        remaining = list(filter(has_files, lines))
        index.write_bytes(lzma.compress("".join(remaining).encode()))
        kept, total = kept + len(remaining), total + len(lines)
    return f"{kept} of {total} models"


def pack(bundle: Path, conformance: Path) -> None:
    for part in ("bin", "lib", "conformance"):
        shutil.rmtree(bundle / part, ignore_errors=True)
    copy_binaries(bundle)
    cases = "no conformance suites"
    if conformance.is_dir():
        cases = copy_conformance(conformance, bundle / "conformance", MAX_BYTES - size_of(bundle))
    print(f"{bundle}: {size_of(bundle) / 1e6:.1f} MB, with {cases}")
