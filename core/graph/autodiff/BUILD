package(default_visibility = ["//visibility:public"])

cc_library(
    name = "autodiff",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//core/graph",
        "//core/graph:graph_to_function",
        "//core/graph:names",
        "//core/graph:reached_ops",
        "//core/graph:registered_gradient",
        "//core/graph:shape_refiner",
        "//core/graph:while_loop",
    ],
)
