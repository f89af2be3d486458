# Thin layers over the operating system. They depend on nothing of //core/base, which uses them.

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "os",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    implementation_deps = ["//core/base:take_until"],
    linkopts = ["-pthread"],
)

cc_test(
    name = "os_test",
    srcs = ["os_test.cc"],
    deps = [
        ":os",
        "//third_party:gtest_main",
    ],
)
