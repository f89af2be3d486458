package(default_visibility = ["//visibility:public"])

cc_library(
    name = "base",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ) + ["//core/base/os:local_files"],
    hdrs = glob(
        ["*.h"],
        exclude = ["take_until.h"],
    ),
    implementation_deps = ["//core/base/os"],
    linkopts = ["-pthread"],
    deps = [
        "//third_party:absl",
        "//third_party/sanitizers:runtime",
    ],
)

cc_library(
    name = "take_until",
    hdrs = ["take_until.h"],
)

cc_test(
    name = "base_test",
    srcs = ["base_test.cc"],
    deps = [
        ":base",
        "//third_party:gtest_main",
    ],
)
