package(default_visibility = ["//visibility:public"])

cc_library(
    name = "graph",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = ["//core/op"],
)
