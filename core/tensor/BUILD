package(default_visibility = ["//visibility:public"])

cc_library(
    name = "tensor",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = ["//core/base"],
)

cc_test(
    name = "values_test",
    srcs = ["values_test.cc"],
    deps = [
        ":tensor",
        "//third_party:gtest_main",
    ],
)
