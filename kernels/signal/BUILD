load("//kernels:family.bzl", "kernel_family")

cc_library(
    name = "fourier",
    srcs = [
        "fourier.cc",
        "fourier_plan.cc",
    ],
    hdrs = [
        "fourier.h",
        "fourier_plan.h",
    ],
    visibility = ["//kernels:devices"],
    deps = [
        "//core/base",
        "//core/tensor",
        "//kernels/common/movement",
        "//kernels/simd/signal",
    ],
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
        "fourier.*",
        "fourier_plan.*",
    ],
    deps = [
        ":fourier",
        "//kernels/common/arguments",
        "//kernels/common/bytes",
        "//kernels/common/movement",
        "//kernels/simd/signal",
    ],
)
