# The geometry that convolutions, pooling and patch extraction share.

load("//kernels/common:common.bzl", "common_library")

common_library(
    name = "window",
    deps = ["//core/op"],
)

cc_test(
    name = "window_test",
    size = "small",
    srcs = ["window_test.cc"],
    deps = [
        ":window",
        "//third_party:gtest_main",
    ],
)
