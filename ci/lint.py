"""Formats or lints the project's files: clang-format, clang-tidy, buildifier, ruff and mypy."""

import argparse
import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "runnel"
# The build puts one precompiled header in front of every source, which hides a missing include.
# Here a file gets only those of these headers precompiled that it includes anyway.
COSTLY_HEADERS = (
    "complex",
    "Eigen/Core",
    "absl/container/inlined_vector.h",
    "absl/status/statusor.h",
    "absl/strings/str_cat.h",
    "gmock/gmock.h",
    "gtest/gtest.h",
)
INCLUDE_DIRECTORIES = [".", "c/include", "bazel-bin"]
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)

# The headers of POSIX and Linux, and the sources of the library that must do without them.
SYSTEM_HEADER = re.compile(
    r"(sys|linux|netinet)/.*|(dirent|dlfcn|fcntl|fnmatch|poll|pthread|sched|signal|unistd)\.h"
)
PORTABLE_SOURCE = re.compile(
    r"(?!core/base/os/|c/include/|.*(/tests/|/testing|/simulated/|_test\.|_benchmark\.))"
    r"(c|core|kernels)/"
)


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def git_files(*arguments: str) -> list[Path]:
    names = output_of("git", *arguments, "-z").split("\0")
    return [Path(name) for name in names if Path(name).is_file()]


def run_on(files: list[Path], *command: str) -> bool:
    return not files or subprocess.run([*command, *files], check=False).returncode == 0


@functools.cache
def included_names(source: Path) -> list[str]:
    return [name.decode() for name in INCLUDE.findall(source.read_bytes())]


@functools.cache
def direct_includes(source: Path) -> list[Path]:
    names = included_names(source)
    candidates = [Path(folder, name) for name in names for folder in INCLUDE_DIRECTORIES]
    return [path for path in candidates if path.is_file()]


def with_project_headers(source: Path) -> list[Path]:
    found, pending = {source}, [source]
    while pending:
        new = set(direct_includes(pending.pop())) - found
        found |= new
        pending += new
    return sorted(found)


@functools.cache
def compiler_flags(suffix: str) -> list[str]:
    tools, libraries = (output_of("tools/prefix", name) for name in ("tools", "libraries"))
    triple = "x86_64-conda-linux-gnu"
    return [
        *(["-std=c11"] if suffix == ".c" else ["-std=c++20"]),
        f"--target={triple}",
        f"--gcc-toolchain={tools}",
        f"--sysroot={tools}/{triple}/sysroot",
        f"-isystem{libraries}/include",
        f"-isystem{libraries}/include/eigen3",
        f"-isystem{tools}/upb-include",
        *(f"-I{folder}" for folder in INCLUDE_DIRECTORIES),
        "-DNDEBUG",
        "-D_GLIBCXX_CHRONO_IO_H",  # As in third_party/toolchain/precompiled.h.
        "-w",
    ]


def costly_headers_of(file: Path) -> tuple[str, ...]:
    names = {name for path in with_project_headers(file) for name in included_names(path)}
    return tuple(header for header in COSTLY_HEADERS if header in names)


@functools.cache
def precompiled_flags(headers: tuple[str, ...]) -> list[str]:
    """The flags that spare Clang from parsing these outside headers again for each file."""
    if not headers:
        return []
    flags = compiler_flags(".cc")
    digest = hashlib.sha256(repr((sys.prefix, flags, headers)).encode())
    header = CACHE / "tidy" / f"{digest.hexdigest()}.h"
    compiled = header.with_suffix(".pch")
    if not compiled.exists():
        header.write_text("".join(f"#include <{name}>\n" for name in headers))
        options = ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"]
        output_of("clang-22", *flags, *options, "-xc++-header", str(header), f"-o{compiled}")
    return ["-include-pch", str(compiled)]


@functools.cache
def cuda_flags() -> list[str]:
    """The flags for sources that include CUDA's headers. None if those are not beside nvcc."""
    nvcc = shutil.which("nvcc")
    include = Path(nvcc or "/").resolve().parent.parent / "include"
    if not (include / "cudnn.h").is_file():
        return []
    return [f"-isystem{include}", f"-isystem{include}/cccl", '-DRUNNEL_CUDA_CAPABILITIES=""']


def flags_for(file: Path) -> list[str]:
    flags = compiler_flags(file.suffix) + precompiled_flags(costly_headers_of(file))
    if file.is_relative_to("kernels/cuda"):
        flags += cuda_flags()
    if file.is_relative_to("mpi"):
        flags.append(f"-isystem{output_of('tools/prefix', 'mpi')}/include")
    if file.is_relative_to("tools/runnel"):
        flags.append(f"-isystem{output_of('tools/prefix', 'json')}/include")
    return flags


def tidy(source: Path) -> bool:
    """Compiles a header on its own, or checks a source and the headers of its folder.

    A pass is remembered by the contents of the file and of the project's headers that it includes.
    """
    if source.is_relative_to("kernels/cuda") and not cuda_flags():
        return True
    if source.suffix == ".h":
        command = ["clang-22", "-fsyntax-only", "-xc++", str(source)]
    else:
        own_headers = rf"^(\./)?{re.escape(str(source.parent))}/[^/]*\.h$"
        command = ["clang-tidy", "--quiet", f"--header-filter={own_headers}", str(source), "--"]
    command += flags_for(source)
    digest = hashlib.sha256(repr((sys.prefix, command)).encode())
    for path in [Path(".clang-tidy"), *with_project_headers(source)]:
        digest.update(path.read_bytes())
    passed = CACHE / "tidy" / digest.hexdigest()
    if passed.exists():
        return True
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
        return False
    passed.touch()
    return True


def system_calls_are_in_one_folder(files: list[Path]) -> bool:
    strays = [
        f"{file}: <{name}> belongs in core/base/os, with every call to the operating system"
        for file in files
        if PORTABLE_SOURCE.match(str(file))
        for name in included_names(file)
        if SYSTEM_HEADER.fullmatch(name)
    ]
    for stray in strays:
        print(stray)
    return not strays


def is_compiled(file: Path) -> bool:
    is_cpp_header = file.suffix == ".h" and file.parts[0] not in ("examples", "third_party")
    return is_cpp_header or file.suffix in (".c", ".cc")


def tidy_all(sources: list[Path]) -> bool:
    if not sources:
        return True
    bazel = ["tools/dev", "bazel"]
    query = (
        "kind(genrule, attr(generator_function, upb_proto_library, //...) + //kernels/known:all)"
    )
    generators = output_of(*bazel, "query", "--ui_event_filters=-info", query).split()
    output_of(*bazel, "build", "--ui_event_filters=-info,-warning", *generators)
    (CACHE / "tidy").mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(precompiled_flags, {costly_headers_of(source) for source in sources}))
        return all(list(pool.map(tidy, sources)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/dev lint", description=__doc__)
    parser.add_argument("--format", action="store_true", help="rewrite files instead of checking")
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders")
    args = parser.parse_args()
    chosen = [path.resolve() for path in args.paths]
    if missing := [str(path) for path in chosen if not path.exists()]:
        parser.error(f"no such file: {', '.join(missing)}")
    os.chdir(ROOT)

    files = git_files("ls-files", "--others", "--exclude-standard")
    changed_only = args.format and not chosen
    files += git_files("diff", "--name-only", "HEAD") if changed_only else git_files("ls-files")
    if chosen:
        files = [file for file in files if any((ROOT / file).is_relative_to(c) for c in chosen)]
    cpp = [file for file in files if file.suffix in (".c", ".cc", ".h", ".cu", ".proto")]
    python = [file for file in files if file.suffix == ".py"]
    bazel = [file for file in files if file.suffix == ".bzl" or file.name in ("BUILD", "WORKSPACE")]

    if args.format:
        results = [
            run_on(cpp, "clang-format", "-i"),
            run_on(bazel, "buildifier"),
            run_on(python, "ruff", "format", "--quiet"),
        ]
    else:
        # Bazel 7 has the C++ rules built in, so they need no load statement.
        native_rules = "binary import library shared-library test toolchain common info".split()
        warnings = ",".join(f"-native-cc-{rule}" for rule in native_rules)
        warnings += ",-native-sh-test,-native-sh-binary"
        results = [
            run_on(cpp, "clang-format", "--dry-run", "--Werror"),
            run_on(bazel, "buildifier", "--mode=check", "--lint=warn", f"--warnings={warnings}"),
            run_on(python, "ruff", "format", "--quiet", "--diff"),
            run_on(python, "ruff", "check", "--quiet"),
            run_on(python, "mypy", "--no-error-summary", f"--cache-dir={CACHE / 'mypy'}"),
            system_calls_are_in_one_folder(cpp),
            tidy_all([file for file in cpp if is_compiled(file)]),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
