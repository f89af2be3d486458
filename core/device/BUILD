# The names of devices, and the set of devices that a session or an eager context has.

cc_library(
    name = "device",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = ["//core/op:device"],
)
