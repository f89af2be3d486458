# Element-wise ops, reductions, scans, segments and searches, and the rewrites that fuse them.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "math",
    implementation_deps = ["//kernels/simd/convert"],
    deps = [
        "//kernels/list:variant_value",
        "//kernels/math/scalar",
        "//kernels/simd/element",
        "//third_party:eigen",
    ],
)

cc_test(
    name = "broadcast_test",
    size = "small",
    srcs = ["broadcast_test.cc"],
    deps = [
        ":math",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "rewrites_test",
    size = "small",
    srcs = ["rewrites_test.cc"],
    deps = [
        ":math",
        "//core/graph/autodiff",
        "//core/runtime:session",
        "//kernels/array",
        "//kernels/control",
        "//kernels/nn",
        "//third_party:gtest_main",
    ],
)
