package(default_visibility = ["//visibility:public"])

cc_library(
    name = "op",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = ["//core/tensor"],
)

cc_test(
    name = "signature_test",
    srcs = ["signature_test.cc"],
    deps = [
        ":op",
        "//third_party:gtest_main",
    ],
)
