# Ops that make, reshape, slice, gather and scatter tensors.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "array",
    deps = [
        "//core/op:device",
        "//kernels/common/arguments",
        "//kernels/common/device",
        "//kernels/common/iteration",
        "//kernels/common/keys",
        "//kernels/common/movement",
        "//kernels/common/resource",
        "//kernels/common/variant",
        "//kernels/simd/movement",
    ],
)

cc_test(
    name = "random_arguments_test",
    srcs = ["random_arguments_test.cc"],
    deps = [
        ":array",
        "//core/tensor:allocation_limit",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "rewrites_test",
    size = "small",
    srcs = ["rewrites_test.cc"],
    deps = [
        ":array",
        "//core/graph/autodiff",
        "//core/runtime:session",
        "//kernels/control:for_tests",
        "//third_party:gtest_main",
    ],
)
