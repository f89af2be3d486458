# The inner loops of matrix products and convolutions.

load("//kernels/simd:simd.bzl", "simd_library")

simd_library(
    name = "product",
    srcs = [
        "depthwise.cc",
        "epilogue.h",
        "magnitudes.cc",
        "multiply.cc",
        "multiply_double.cc",
        "scattered_rows.cc",
        "winograd.cc",
        "winograd_rows.cc",
    ],
    hdrs = [
        "loops.h",
        "magnitudes.h",
        "row_matrices.h",
        "scattered_rows.h",
    ],
    visibility = ["//kernels:__subpackages__"],
)

cc_test(
    name = "loops_test",
    size = "small",
    srcs = ["loops_test.cc"],
    deps = [
        ":product",
        "//third_party:gtest_main",
    ],
)
