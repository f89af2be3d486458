"""Tests configure.py on made-up installations."""

import shlex
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

import configure


class ConfigureTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(" café's"))).resolve()
        self.toolkit = self.root / "cuda"
        self.output = self.root / "cuda.bazelrc"
        self.environment = {"PATH": str(self.toolkit / "bin")}
        self.install_cuda("cuda", "13.0")
        self.install_cudnn("cuda/include", 9)
        self.write("g++", "#!/bin/sh\necho 15.2.0\n")

    def write(self, name: str, text: str) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    def install_cuda(self, folder: str, version: str) -> None:
        self.write(
            f"{folder}/bin/nvcc",
            f"#!/bin/sh\n[ $1 = --version ] && echo 'tools, release {version}, V1' ||\n"
            "echo sm_75 sm_80 sm_90 sm_120\n",
        )
        self.write(f"{folder}/include/cublasLt.h", "")
        self.write(f"{folder}/include/crt/host_config.h", "#if __GNUC__ > 15\r\n")

    def install_cudnn(self, folder: str, major: int) -> None:
        text = f"#define CUDNN_MAJOR {major}\n#define CUDNN_MINOR 3\n"
        self.write(f"{folder}/cudnn_version.h", text)

    def configured(self, *flags: str, prompt: Callable[[str], str] | None = None) -> list[str]:
        """The toolkit, cuDNN's headers and the capabilities, as Bazel would read them."""
        arguments = [*flags, f"--output={self.output}"]
        configure.configure(arguments, self.environment, prompt, lambda: self.root / "g++")
        words = shlex.split(self.output.read_text(), comments=True)
        self.assertEqual(words[::2], ["common"] * 3)
        return [option.split("=", 2)[2] for option in words[1::2]]

    def assert_refused(self, message: str, *flags: str) -> None:
        self.output.write_text("earlier")
        with self.assertRaisesRegex(configure.ConfigurationError, message):
            self.configured(*flags)
        self.assertEqual(self.output.read_text(), "earlier")

    def test_finds_everything_beside_nvcc(self) -> None:
        expected = [str(self.toolkit), str(self.toolkit / "include"), "sm_80,compute_90"]
        self.assertEqual(self.configured(), expected)

    def test_a_flag_beats_the_environment_which_beats_the_prompt(self) -> None:
        def answer(question: str) -> str:
            return "sm_75" if "GPUs" in question else ""

        self.assertEqual(self.configured(prompt=answer)[2], "sm_75")
        self.environment["TF_CUDA_COMPUTE_CAPABILITIES"] = "sm_80"
        self.assertEqual(self.configured(prompt=answer)[2], "sm_80")
        self.assertEqual(self.configured("--capabilities=sm_90", prompt=answer)[2], "sm_90")

    def test_takes_folders_from_the_environment(self) -> None:
        self.install_cuda("other", "13.1")
        self.install_cudnn("dnn/include/x86_64-linux-gnu", 9)
        other, dnn = self.root / "other", self.root / "dnn"
        self.environment |= {"CUDA_PATH": str(other), "CUDNN_PATH": str(dnn)}
        self.assertEqual(self.configured()[:2], [str(other), f"{dnn}/include/x86_64-linux-gnu"])

    def test_each_architecture_is_built_once(self) -> None:
        flag = "--capabilities=sm_80, 12.0,compute_80,sm_80,sm_120"
        self.assertEqual(self.configured(flag)[2], "compute_80,compute_120")

    def test_refuses_bad_capabilities(self) -> None:
        self.assert_refused("'hopper' is no compute capability", "--capabilities=hopper")
        self.assert_refused("'' is no compute capability", "--capabilities=sm_80,")
        self.assert_refused("cannot build for sm_35; it knows 75, 80", "--capabilities=sm_35")

    def test_refuses_other_versions(self) -> None:
        self.write("g++", "#!/bin/sh\necho 16.1.0\n")
        self.assert_refused("accepts GCC up to 15, but the build uses 16.1.0")
        self.install_cudnn("cuda/include", 8)
        self.assert_refused(r"cuDNN 8\.3, but 9\.x is needed")
        self.install_cuda("cuda", "12.4")
        self.assert_refused(r"CUDA 12\.4, but 13\.x is needed")

    def test_names_what_is_missing(self) -> None:
        self.assert_refused("cudnn_version.h is not under", f"--cudnn-path={self.root}")
        (self.toolkit / "include/cublasLt.h").unlink()
        self.assert_refused("cublasLt.h is not under")
        self.write("cuda/bin/nvcc", "#!/bin/sh\nexit 3\n")
        self.assert_refused("cannot run .*nvcc")

    def test_the_command_fails_with_one_line(self) -> None:
        command = [sys.executable, configure.__file__, f"--cuda-path={self.root}"]
        result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"\Aconfigure.py: .*nvcc does not exist.*\n\Z")
