# The library with a simulated GPU in it, for tests. See docs/gpu.md.

load("//c:library.bzl", "tensorflow_library")
load(":simulated_test.bzl", "simulated_test")

package(
    default_testonly = True,
    default_visibility = ["//kernels:devices"],
)

exports_files(["with_library.sh"])

cc_library(
    name = "counters",
    hdrs = ["counters.h"],
)

cc_library(
    name = "device",
    srcs = [
        "arena.cc",
        "arena.h",
        "device.cc",
    ],
    deps = [
        ":counters",
        "//core/op:device",
    ],
    alwayslink = True,
)

tensorflow_library(
    name = "libtensorflow.so.2",
    visibility = ["//visibility:public"],
    deps = [
        ":device",
        "//kernels/gpu:on_host",
        "//kernels/gpu/library:on_host",
    ],
)

cc_binary(
    name = "placement_cases",
    srcs = glob(["*_test.cc"]) + [
        "fixture.cc",
        "fixture.h",
    ],
    copts = ["-O0"],  # Optimizing the tests themselves would triple their time to compile.
    deps = [
        ":counters",
        "//c/eager/tests:fixture",
        "//c/tests:functions",
    ],
)

simulated_test(
    name = "placement_test",
    binary = ":placement_cases",
    env = {"RUNNEL_SIMULATED_GPUS": "2"},
)
