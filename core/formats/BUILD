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
        exclude = PRIVATE_HEADERS,
    ),
    visibility = ["//visibility:public"],
    deps = [
        "//core/formats/proto:protos_reflection",
        "//core/graph",
        "//third_party:absl",
        "//third_party:upb",
    ],
)
