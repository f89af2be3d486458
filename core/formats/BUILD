# The headers that mention upb are sources, so that nothing outside can include them.
PRIVATE_HEADERS = glob(["*_messages.h"]) + ["upb_support.h"]

cc_library(
    name = "formats",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ) + PRIVATE_HEADERS,
    hdrs = glob(
        ["*.h"],
        exclude = PRIVATE_HEADERS + ["testing.h"],
    ),
    implementation_deps = [
        "//core/base/os",
        "//core/base/os:lock_file",
        "//core/formats/proto:partial_reflection",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//core/formats/proto:protos_reflection",
        "//core/graph",
        "//core/graph:registered_gradient",
        "//third_party:absl",
        "//third_party:upb",
    ],
)

cc_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    visibility = ["//core:__subpackages__"],
    deps = [
        ":formats",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "formats_test",
    srcs = glob(["*_test.cc"]),
    data = glob(["testdata/**"]),
    deps = [":testing"],
)
