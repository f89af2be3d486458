# Products and convolutions of tensors whose shapes have been checked: the choice of an algorithm,
# blocking for the caches and sharing among threads.

load("//kernels/common:common.bzl", "common_library")

common_library(
    name = "product",
    deps = [
        "//core/base",
        "//core/base/os:spill_file",
        "//core/op:packed_value",
        "//core/op:precision",
        "//core/tensor",
        "//kernels/common/movement",
        "//kernels/simd/attention",
        "//kernels/simd/convert",
        "//kernels/simd/nn",
        "//kernels/simd/plain_product",
        "//kernels/simd/product",
        "//kernels/simd/product:reduced",
    ],
)

cc_test(
    name = "compute_test",
    size = "small",
    srcs = ["compute_test.cc"],
    deps = [
        ":product",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "weights_test",
    size = "small",
    srcs = ["weights_test.cc"],
    deps = [
        ":product",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "locality_test",
    size = "small",
    srcs = ["locality_test.cc"],
    deps = [
        ":product",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "paired_product_test",
    size = "small",
    srcs = ["paired_product_test.cc"],
    deps = [
        ":product",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "narrow_test",
    size = "small",
    srcs = ["narrow_test.cc"],
    deps = [
        ":product",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "reduced_test",
    size = "small",
    srcs = ["reduced_test.cc"],
    deps = [
        ":product",
        "//third_party:gtest_main",
    ],
)

cc_binary(
    name = "compute_benchmark",
    srcs = ["compute_benchmark.cc"],
    deps = [
        ":product",
        "//third_party:benchmark",
    ],
)
