# The loops of reflections and rotations, on doubles.

load("//kernels/simd:simd.bzl", "simd_library")

simd_library(
    name = "linalg",
    srcs = ["loops.cc"],
    hdrs = ["loops.h"],
    visibility = ["//kernels:__subpackages__"],
)

cc_test(
    name = "loops_test",
    size = "small",
    srcs = ["loops_test.cc"],
    deps = [
        ":linalg",
        "//third_party:gtest_main",
    ],
)
