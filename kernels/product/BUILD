# Matrix products and convolutions, and the rewrites that fuse other ops into them.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "product",
    deps = [
        "//kernels/common/movement",
        "//kernels/common/product",
        "//kernels/common/window",
        "//kernels/simd/product",
    ],
)

cc_test(
    name = "narrow_rewrites_test",
    size = "small",
    srcs = ["narrow_rewrites_test.cc"],
    deps = [
        ":product",
        "//core/graph/autodiff",
        "//core/runtime:session",
        "//kernels/array:for_tests",
        "//kernels/control:for_tests",
        "//kernels/fusion:for_tests",
        "//kernels/math:for_tests",
        "//kernels/reduction:for_tests",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "rewrites_test",
    size = "small",
    srcs = [
        "attention_test.cc",
        "convolution_rewrites_test.cc",
    ],
    copts = ["-O0"],  # Optimizing the tests themselves would triple their time to compile.
    deps = [
        ":product",
        "//kernels/array:for_tests",
        "//kernels/control:for_tests",
        "//kernels/fusion:for_tests",
        "//kernels/image:for_tests",
        "//kernels/math:for_tests",
        "//kernels/nn:for_tests",
        "//kernels/reduction:for_tests",
        "//kernels/testing/formulas",
        "//third_party:gtest_main",
    ],
)
