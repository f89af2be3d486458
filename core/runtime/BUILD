package(default_visibility = ["//c:__subpackages__"])

cc_library(
    name = "session",
    hdrs = ["session.h"],
    deps = ["//core/graph"],
)

cc_library(
    name = "saved_model",
    srcs = ["saved_model.cc"],
    hdrs = ["saved_model.h"],
    deps = [
        ":session",
        "//core/formats",
        "//core/graph:import",
        "//core/graph:names",
        "//core/graph:shape_refiner",
    ],
)
