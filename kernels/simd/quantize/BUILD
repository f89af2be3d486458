# Conversions between floats and the levels of quantized types. kernels/quantized has their tests.

load("//kernels/simd:simd.bzl", "simd_library")

simd_library(
    name = "quantize",
    srcs = ["loops.cc"],
    hdrs = ["loops.h"],
    visibility = ["//kernels:__subpackages__"],
    deps = ["//kernels/simd:lanes"],
)

cc_test(
    name = "loops_test",
    size = "small",
    srcs = ["loops_test.cc"],
    deps = [
        ":quantize",
        "//third_party:gtest_main",
    ],
)
