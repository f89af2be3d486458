package(default_visibility = ["//visibility:public"])

cc_library(
    name = "op",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "device*",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["device*"],
    ),
    deps = ["//core/tensor"],
)

cc_library(
    name = "device",
    srcs = [
        "device.cc",
        "device_kernel.cc",
    ],
    hdrs = [
        "device.h",
        "device_kernel.h",
    ],
    deps = [":op"],
)

cc_test(
    name = "signature_test",
    srcs = ["signature_test.cc"],
    deps = [
        ":op",
        "//third_party:gtest_main",
    ],
)
