load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "product",
    deps = [
        "//kernels/array:movement",
        "//kernels/product/compute",
        "//kernels/window",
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
        "//kernels/array",
        "//kernels/control",
        "//kernels/math",
        "//third_party:gtest_main",
    ],
)
