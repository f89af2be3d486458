load("//kernels:family.bzl", "kernel_family")

cc_library(
    name = "fourier",
    srcs = ["fourier.cc"],
    hdrs = ["fourier.h"],
    deps = ["//core/tensor"],
)

cc_test(
    name = "fourier_test",
    size = "small",
    srcs = ["fourier_test.cc"],
    deps = [
        ":fourier",
        "//third_party:gtest_main",
    ],
)

kernel_family(
    name = "signal",
    exclude = [
        "fourier.cc",
        "fourier.h",
    ],
    deps = [
        ":fourier",
        "//kernels/common/arguments",
        "//kernels/common/bytes",
        "//kernels/common/movement",
    ],
)
