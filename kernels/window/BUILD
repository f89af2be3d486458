# The geometry that convolutions, pooling and patch extraction share.

cc_library(
    name = "window",
    srcs = ["window.cc"],
    hdrs = ["window.h"],
    visibility = ["//kernels:__subpackages__"],
    deps = ["//core/tensor"],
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
