# The inner loops of matrix products and convolutions.

load("//kernels/simd:simd.bzl", "simd_library")

simd_library(
    name = "product",
    srcs = [
        "depthwise.cc",
        "epilogue.h",
        "magnitudes.cc",
        "micro_kernels.cc",
        "multiply.cc",
        "multiply_double.cc",
        "narrow_epilogue.cc",
        "scattered_rows.cc",
        "tile.h",
        "winograd.cc",
        "winograd_rows.cc",
        "word_packing.h",
    ],
    hdrs = [
        "loops.h",
        "magnitudes.h",
        "micro_kernel.h",
        "narrow_epilogue.h",
        "row_matrices.h",
        "scattered_rows.h",
    ],
    visibility = ["//kernels:__subpackages__"],
    deps = [
        "//kernels/simd:features",
        "//kernels/simd:narrow_vector",
    ],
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
