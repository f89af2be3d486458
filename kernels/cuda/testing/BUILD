# Tests of the CUDA device and of its calls to cuBLASLt and cuDNN, without a GPU. They need those
# two libraries to be installed, and --config=cuda.

load("//c:library.bzl", "tensorflow_library")

package(default_testonly = True)

cc_library(
    name = "fake_gpu",
    srcs = glob([
        "fake_*.cc",
        "mock_*.cc",
    ]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    linkopts = ["-Wl,--wrap=dlsym"],
    deps = [
        "//kernels/cuda:device",
        "//kernels/gpu:on_host",
        "//kernels/gpu/library:direct_host",
        "//kernels/gpu/library:ops",
    ],
    alwayslink = True,
)

cc_test(
    name = "device_test",
    size = "small",
    srcs = ["device_test.cc"],
    copts = ["-O0"],
    deps = [
        ":fake_gpu",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "real_engines_test",
    srcs = ["real_engines_test.cc"],
    copts = ["-O0"],
    deps = [
        ":fake_gpu",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "against_cpu_test",
    size = "small",
    deps = [
        ":fake_gpu",
        "//kernels/gpu/library:against_cpu",
    ],
)

# For the op harness and the conformance suites.
tensorflow_library(
    name = "libtensorflow.so.2",
    deps = [":fake_gpu"],
)
