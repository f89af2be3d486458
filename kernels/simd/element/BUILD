# The loops of element-wise ops, reductions and layer normalization.

load("//kernels/simd:simd.bzl", "simd_library")

simd_library(
    name = "element",
    srcs = [
        "comparison.cc",
        "elementwise.cc",
        "reduce.cc",
    ],
    hdrs = [
        "loops.h",
        "merged_loops.h",
    ],
    visibility = ["//kernels:__subpackages__"],
    deps = [
        ":extrema",
        "//kernels/simd:by_type",
        "//kernels/simd:typed_vector",
    ],
)

cc_library(
    name = "extrema",
    hdrs = ["extrema.h"],
    visibility = ["//kernels/simd:__subpackages__"],
    deps = ["//kernels/simd:typed_vector"],
)

cc_test(
    name = "loops_test",
    size = "small",
    srcs = ["loops_test.cc"],
    deps = [
        ":element",
        "//core/tensor",
        "//third_party:gtest_main",
    ],
)
