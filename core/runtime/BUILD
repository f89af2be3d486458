package(default_visibility = ["//c:__subpackages__"])

cc_library(
    name = "session",
    hdrs = ["session.h"],
    deps = ["//core/graph"],
)
