# Data-parallel training over MPI. docs/distributed.md explains it.

cc_binary(
    name = "train",
    srcs = [
        "train.c",
        "//examples:graph_helpers.h",
    ],
    visibility = ["//mpi:__pkg__"],
    deps = ["//c:library_under_test"],
)
