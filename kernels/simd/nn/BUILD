# The float loops of softmax, pooling, batch normalization and resizing.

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
