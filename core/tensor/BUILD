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
