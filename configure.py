#!/usr/bin/env python3
"""Finds CUDA and cuDNN, checks their versions, and writes cuda.bazelrc for --config=cuda.

A CPU build needs no configuring. Each setting comes from its flag, else from its environment
variable, else from a prompt if there is a terminal, else from its default.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent
CUDA_MAJOR = 13
CUDNN_MAJOR = 9
DEFAULT_CAPABILITIES = "sm_80,compute_90"
HEADER_FOLDERS = ("include", "targets/x86_64-linux/include", "include/x86_64-linux-gnu", ".")


class ConfigurationError(Exception):
    """Says what is wrong with the installation or a setting."""


def output_of(*command: str | Path) -> str:
    try:
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError) as error:
        raise ConfigurationError(f"cannot run {command[0]}: {error}") from error


def search(pattern: str, text: str, what: str) -> str:
    match = re.search(pattern, text)
    if not match:
        raise ConfigurationError(f"cannot tell {what}")
    return match[1]


def find_header(root: Path, name: str) -> Path | None:
    candidates = (root / folder / name for folder in HEADER_FOLDERS)
    return next((path for path in candidates if path.is_file()), None)


def require_header(root: Path, name: str, flag: str) -> Path:
    header = find_header(root, name)
    if header is None:
        raise ConfigurationError(f"{name} is not under {root}; name another folder with {flag}")
    return header


def default_toolkit(environment: Mapping[str, str]) -> Path:
    nvcc = shutil.which("nvcc", path=environment.get("PATH", ""))
    return Path(nvcc).resolve().parent.parent if nvcc else Path("/usr/local/cuda")


def check_toolkit(toolkit: Path) -> str:
    """Returns its version."""
    nvcc = toolkit / "bin/nvcc"
    if not nvcc.is_file():
        raise ConfigurationError(f"{nvcc} does not exist; name CUDA's folder with --cuda-path")
    version = search(r"release (\d+\.\d+)", output_of(nvcc, "--version"), f"the version of {nvcc}")
    if int(version.partition(".")[0]) != CUDA_MAJOR:
        raise ConfigurationError(f"{toolkit} holds CUDA {version}, but {CUDA_MAJOR}.x is needed")
    require_header(toolkit, "cublasLt.h", "--cuda-path")
    return version


def check_cudnn(header: Path) -> str:
    """Returns the version that this cudnn_version.h states."""
    text = header.read_text(errors="replace")
    major, minor = (
        search(rf"#define CUDNN_{part}\s+(\d+)", text, f"the version in {header}")
        for part in ("MAJOR", "MINOR")
    )
    if int(major) != CUDNN_MAJOR:
        raise ConfigurationError(
            f"{header.parent} holds cuDNN {major}.{minor}, but {CUDNN_MAJOR}.x is needed"
        )
    return f"{major}.{minor}"


def pinned_compiler() -> Path:
    return Path(output_of(ROOT / "tools/prefix", "tools"), "bin/x86_64-conda-linux-gnu-g++")


def check_compiler(compiler: Path, toolkit: Path) -> str:
    """Returns its version."""
    version = output_of(compiler, "-dumpfullversion")
    limits = require_header(toolkit, "crt/host_config.h", "--cuda-path").read_text(errors="replace")
    newest = search(r"#if __GNUC__ > (\d+)", limits, "the newest GCC that nvcc accepts")
    if int(version.partition(".")[0]) > int(newest):
        raise ConfigurationError(f"nvcc accepts GCC up to {newest}, but the build uses {version}")
    return version


def parse_capabilities(text: str, toolkit: Path) -> list[str]:
    """Takes sm_80 (machine code), compute_90 (also PTX) and 9.0, which means compute_90."""
    known = re.findall(r"sm_(\d+)\b", output_of(toolkit / "bin/nvcc", "--list-gpu-code"))
    kinds: dict[str, str] = {}
    for item in (part.strip() for part in text.split(",")):
        match = re.fullmatch(r"(sm|compute)_(\d+)", re.sub(r"^(\d+)\.(\d)$", r"compute_\1\2", item))
        if not match:
            raise ConfigurationError(
                f"{item!r} is no compute capability; write sm_80 or compute_90"
            )
        kind, number = match.groups()
        if number not in known:
            raise ConfigurationError(f"nvcc cannot build for {item}; it knows {', '.join(known)}")
        if kinds.get(number) != "compute":
            kinds[number] = kind
    return [f"{kind}_{number}" for number, kind in kinds.items()]


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="configure.py", description=__doc__)
    parser.add_argument("--cuda-path", help="CUDA's folder [CUDA_PATH; default: that of nvcc]")
    parser.add_argument(
        "--cudnn-path", help="cuDNN's folder [CUDNN_PATH; default: CUDA's, or /usr]"
    )
    parser.add_argument(
        "--capabilities",
        help="GPUs to build for: sm_N is machine code, and compute_N adds PTX for later GPUs "
        f"[TF_CUDA_COMPUTE_CAPABILITIES; default: {DEFAULT_CAPABILITIES}]",
    )
    parser.add_argument("--output", type=Path, default=ROOT / "cuda.bazelrc", help="file to write")
    return parser.parse_args(arguments)


def configure(
    arguments: Sequence[str],
    environment: Mapping[str, str],
    prompt: Callable[[str], str] | None,
    find_compiler: Callable[[], Path] = pinned_compiler,
) -> str:
    """Writes the file and returns a summary. After an error the file is as it was."""
    args = parse_arguments(arguments)

    def setting(flag: str | None, variable: str, question: str, default: object) -> str:
        given = flag or environment.get(variable)
        if not given and prompt:
            given = prompt(f"{question} [{default}]: ").strip()
        return given or str(default)

    def folder(flag: str | None, variable: str, question: str, default: Path) -> Path:
        return Path(setting(flag, variable, question, default)).expanduser().resolve()

    toolkit = folder(args.cuda_path, "CUDA_PATH", "CUDA's folder", default_toolkit(environment))
    cuda_version = check_toolkit(toolkit)
    likely = toolkit if find_header(toolkit, "cudnn_version.h") else Path("/usr")
    cudnn = folder(args.cudnn_path, "CUDNN_PATH", "cuDNN's folder", likely)
    cudnn_header = require_header(cudnn, "cudnn_version.h", "--cudnn-path")
    cudnn_version = check_cudnn(cudnn_header)
    compiler_version = check_compiler(find_compiler(), toolkit)
    wanted = setting(
        args.capabilities, "TF_CUDA_COMPUTE_CAPABILITIES", "GPUs to build for", DEFAULT_CAPABILITIES
    )
    capabilities = ",".join(parse_capabilities(wanted, toolkit))

    settings = {
        "RUNNEL_CUDA_PATH": toolkit,
        "RUNNEL_CUDNN_INCLUDE": cudnn_header.parent,
        "RUNNEL_CUDA_CAPABILITIES": capabilities,
    }
    options = [shlex.quote(f"--repo_env={name}={value}") for name, value in settings.items()]
    lines = ["# Written by configure.py.", *(f"common {option}" for option in options)]
    args.output.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return (
        f"CUDA {cuda_version}, cuDNN {cudnn_version} and GCC {compiler_version}, "
        f"for {capabilities}.\nNow run: tools/dev build --config=cuda"
    )


def main() -> int:
    try:
        print(configure(sys.argv[1:], os.environ, input if sys.stdin.isatty() else None))
    except (ConfigurationError, OSError) as error:
        print(f"configure.py: {error}", file=sys.stderr)
        return 1
    except (EOFError, KeyboardInterrupt):
        print("\nconfigure.py: cancelled", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
