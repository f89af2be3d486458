# The inner loops of matrix products and convolutions.

load("//kernels/simd:simd.bzl", "simd_library")

simd_library(
    name = "product",
    srcs = [
        "channel_copy.cc",
        "depthwise.cc",
        "epilogue.h",
        "lane_sums.h",
        "magnitudes.cc",
        "micro_kernels.cc",
        "multiply.cc",
        "narrow_epilogue.cc",
        "paired.cc",
        "scattered_rows.cc",
        "tile.h",
        "winograd.cc",
        "winograd_rows.cc",
        "word_packing.h",
    ],
    hdrs = [
        "channel_copy.h",
        "loops.h",
        "magnitudes.h",
        "micro_kernel.h",
        "narrow_epilogue.h",
        "paired.h",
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

# Float products that round their operands to bfloat16 or int8.
simd_library(
    name = "reduced",
    srcs = [
        "epilogue.h",
        "loops.h",
        "reduced.cc",
        "reduced_arithmetic.h",
        "reduced_packing.h",
    ],
    hdrs = ["reduced.h"],
    visibility = ["//kernels:__subpackages__"],
    deps = [
        "//kernels/simd:features",
        "//kernels/simd:typed_vector",
    ],
)
