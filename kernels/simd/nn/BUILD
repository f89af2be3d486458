# The float loops of softmax, pooling, normalization, resizing and fake quantization.

load("//kernels/simd:simd.bzl", "simd_library")

simd_library(
    name = "nn",
    srcs = ["loops.cc"],
    hdrs = ["loops.h"],
    visibility = ["//kernels:__subpackages__"],
)

cc_test(
    name = "loops_test",
    size = "small",
    srcs = ["loops_test.cc"],
    deps = [
        ":nn",
        "//third_party:gtest_main",
    ],
)

cc_binary(
    name = "loops_benchmark",
    srcs = ["loops_benchmark.cc"],
    deps = [
        ":nn",
        "//third_party:benchmark",
    ],
)
