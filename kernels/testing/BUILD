# The harness that runs .optest files. See README.md.

package(default_testonly = True)

cc_library(
    name = "harness",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_main.cc",
            "*_test.cc",
        ],
    ),
    hdrs = glob(["*.h"]),
    defines = select({
        "//third_party:use_reference": ["RUNNEL_TESTING_REFERENCE"],
        "//conditions:default": [],
    }),
    visibility = ["//fuzz:__pkg__"],
    deps = [
        "//c:library_under_test",
        "//third_party:absl",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "op_test_main",
    srcs = ["op_test_main.cc"],
    visibility = ["//kernels:__subpackages__"],
    deps = [":harness"],
)

cc_test(
    name = "case_runner_test",
    srcs = ["case_runner_test.cc"],
    deps = [
        ":harness",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "coverage_test",
    srcs = ["coverage_test.cc"],
    data = ["//kernels:op_cases"],
    env = {"OP_CASES": "$(rootpaths //kernels:op_cases)"},
    deps = [
        ":harness",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
