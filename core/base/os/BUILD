# Thin layers over the operating system. They depend on nothing of //core/base, which uses them.

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "os",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "lock_file.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["lock_file.h"],
    ),
    implementation_deps = ["//core/base:take_until"],
    linkopts = ["-pthread"],
)

cc_library(
    name = "lock_file",
    srcs = ["lock_file.cc"],
    hdrs = ["lock_file.h"],
)

cc_test(
    name = "os_test",
    srcs = ["os_test.cc"],
    deps = [
        ":os",
        "//third_party:gtest_main",
    ],
)
