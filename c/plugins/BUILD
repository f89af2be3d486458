# The interfaces through which plug-ins add ops, kernels, file systems, optimizers and devices.

cc_library(
    name = "plugins",
    srcs = glob(["*.cc"]) + glob(["*.h"]),
    copts = ["-fvisibility=default"],  # The version script hides all but the C functions.
    visibility = ["//visibility:public"],
    deps = [
        "//c:api",
        "//core/base/os",
        "//core/compiler",
        "//core/device",
        "//core/formats",
        "//core/graph:import",
        "//core/graph:shape_refiner",
        "//core/op:device",
        "//core/runtime:stored_config",
        "//kernels/list",
    ],
    alwayslink = True,
)
