# Element-wise ops, reductions, scans, segments and searches, and the rewrites that fuse them.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "math",
    deps = [
        "//kernels/list:variant_value",
        "//kernels/simd/element",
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
