# The eager part of the C API.

cc_library(
    name = "eager",
    srcs = glob(["*.cc"]) + glob(["*.h"]),
    copts = ["-fvisibility=default"],  # The version script hides all but the C functions.
    visibility = ["//c:__pkg__"],
    deps = [
        "//c:api",
        "//core/eager",
        "//core/formats",
        "//core/graph:graph_to_function",
    ],
    alwayslink = True,
)
