# The float loops of element-wise ops, reductions and layer normalization.

load("//kernels/simd:simd.bzl", "simd_library")

simd_library(
    name = "element",
    srcs = [
        "elementwise.cc",
        "extrema.h",
        "reduce.cc",
    ],
    hdrs = ["loops.h"],
    visibility = ["//kernels:__subpackages__"],
)

cc_test(
    name = "loops_test",
    size = "small",
    srcs = ["loops_test.cc"],
    deps = [
        ":element",
        "//third_party:gtest_main",
    ],
)
