"""Tests the parts of ci/gpu_check that need neither a GPU nor a build."""

import contextlib
import io
import json
import lzma
import tempfile
import time
import unittest
from pathlib import Path

from ci.gpu.bundle import copy_conformance, size_of
from ci.gpu.check import JOBS, PARTS
from ci.gpu.jobs import Job


class CheckTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.printed = self.enterContext(contextlib.redirect_stdout(io.StringIO()))

    def passes(self, *command: str, seconds: float = 60) -> bool:
        job = Job("a job", [*command], {"WORD": "given"})
        return job.run(time.monotonic() + seconds, self.folder)

    def test_a_job_reports_its_last_line_and_keeps_a_log(self) -> None:
        self.assertTrue(self.passes("sh", "-c", "echo first; echo $WORD"))
        self.assertRegex(self.printed.getvalue(), r"ok +a job .*: given\n")
        self.assertEqual((self.folder / "a_job.log").read_text(), "first\ngiven\n")

    def test_a_job_fails_by_its_status_its_deadline_or_a_missing_program(self) -> None:
        self.assertFalse(self.passes("sh", "-c", "echo why; exit 3"))
        self.assertFalse(self.passes("sh", "-c", "sleep 600; true", seconds=0))
        self.assertFalse(self.passes("no-such-program"))
        self.assertRegex(
            self.printed.getvalue(), r"(?s)status 3\n +why.*out of time.*no-such-program"
        )

    def test_tests_go_on_in_a_new_process_after_a_sticky_error_or_a_crash(self) -> None:
        script = """case $GTEST_FILTER in
          S.*-S.x) printf '[ RUN  ] S.a\\ncudaErrorIllegalAddress\\n[ RUN  ] S.b\\n'; exit 1;;
          S.*-S.x:S.a) echo '[ RUN  ] S.b'; kill -SEGV $$;;
          S.*-S.x:S.a:S.b) printf '[ RUN  ] S.c\\n[====] 1 test ran.\\n';;
        esac"""
        job = Job("tests", ["sh", "-c", script], {"GTEST_FILTER": "S.*-S.x"}, is_gtest=True)
        self.assertFalse(job.run(time.monotonic() + 60, self.folder))
        self.assertRegex(
            (self.folder / "tests.log").read_text(),
            r"(?s)Restarted after S.a.*Restarted after S.b.*S.c.*1 test ran.\n$",
        )

    def test_every_part_but_speed_has_jobs(self) -> None:
        (self.folder / "conformance").mkdir()
        (self.folder / "conformance/run").touch()
        for part in set(PARTS) - {"speed"}:
            self.assertTrue(JOBS[part](self.folder, self.folder / "library"), part)

    def test_the_largest_models_are_left_out_with_their_cases(self) -> None:
        models = self.folder / "source/cases/models"
        for name, size in {"small": 1000, "large": 9000}.items():
            (models / name).mkdir(parents=True)
            (models / name / "graph.pb").write_bytes(bytes(size))
        cases = [{"graph_file": "small/graph.pb"}, {"saved_model": "large"}, {"graph": ""}]
        text = "".join(json.dumps(case) + "\n" for case in cases)
        (models / "models.jsonl.xz").write_bytes(lzma.compress(text.encode()))

        target = self.folder / "target"
        self.assertEqual(copy_conformance(self.folder / "source", target, 5000), "2 of 3 models")
        self.assertLess(size_of(target), 5000)
        kept = lzma.decompress((target / "cases/models/models.jsonl.xz").read_bytes())
        self.assertEqual(list(map(json.loads, kept.splitlines())), [cases[0], cases[2]])
