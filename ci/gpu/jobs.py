"""Runs one program of a check, within a deadline, and keeps its log."""

import contextlib
import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from ci.gpu.bundle import ROOT

# After one of these, CUDA fails every later call in the process.
STICKY_ERROR = re.compile(
    r"cudaError(IllegalAddress|IllegalInstruction|MisalignedAddress|LaunchFailure|Assert"
    r"|HardwareStackError|InvalidAddressSpace|InvalidPc)"
)
MAX_RESTARTS = 10


@dataclass
class Job:
    name: str
    command: list[str | Path]
    environment: dict[str, str] = field(default_factory=dict)
    # A GoogleTest program goes on in a new process after a crash or a sticky error.
    is_gtest: bool = False

    def run(self, deadline: float, logs: Path) -> bool:
        """Writes a log and prints one line. A job that passes the deadline is killed, and fails."""
        start = time.monotonic()
        problem, text = self.attempt(deadline, {})
        log = text
        done: list[str] = []
        for _ in range(MAX_RESTARTS):
            if not (self.is_gtest and time.monotonic() < deadline and (begun := cut_short(text))):
                break
            done += begun
            wanted, _, unwanted = self.environment.get("GTEST_FILTER", "").partition("-")
            rest = f"{wanted}-{':'.join([unwanted, *done])}"
            _, text = self.attempt(deadline, {"GTEST_FILTER": rest})
            log += f"Restarted after {done[-1]}.\n{text}"
        (logs / f"{self.name.replace(' ', '_')}.log").write_text(log)

        lines = log.splitlines()
        verdict = "FAILED" if problem else "ok"
        summary = problem or "".join(lines[-1:])
        report = f"{verdict:6} {self.name} ({time.monotonic() - start:.0f} s): {summary}\n"
        report += "".join(f"    {line[:200]}\n" for line in lines[-6:] if problem)
        print(report, end="")  # In one piece, because jobs run side by side.
        return not problem

    def attempt(self, deadline: float, environment: dict[str, str]) -> tuple[str, str]:
        """What went wrong, if anything, and all that the program printed."""
        try:
            process = subprocess.Popen(
                self.command,
                cwd=ROOT,
                env=os.environ | self.environment | environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            return str(error), ""
        try:
            text, _ = process.communicate(timeout=max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            return "out of time", process.communicate()[0]
        return f"exit status {process.returncode}" if process.returncode else "", text


def cut_short(text: str) -> list[str]:
    """The tests up to the one that spoiled or ended GoogleTest's process. None if none did."""
    sticky = STICKY_ERROR.search(text)
    if not sticky and re.search(r"^\[=+\] .* ran\.", text, re.MULTILINE):
        return []
    before = text[: sticky.start()] if sticky else text
    return re.findall(r"^\[ RUN +\] (\S+)", before, re.MULTILINE)
