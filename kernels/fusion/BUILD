# The rewrites of element-wise arithmetic, and the fused ops that they make.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "fusion",
    deps = [
        "//kernels/common/formula",
        "//kernels/common/iteration",
        "//kernels/simd/convert",
        "//kernels/simd/element",
    ],
)

cc_test(
    name = "rewrites_test",
    size = "small",
    srcs = ["rewrites_test.cc"],
    deps = [
        ":fusion",
        "//core/graph/autodiff",
        "//core/runtime:session",
        "//kernels/array:for_tests",
        "//kernels/control:for_tests",
        "//kernels/math:for_tests",
        "//kernels/nn:for_tests",
        "//kernels/reduction:for_tests",
        "//third_party:gtest_main",
    ],
)
