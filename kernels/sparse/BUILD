# Ops on sparse and ragged tensors.

load("//kernels:family.bzl", "kernel_family")

cc_library(
    name = "row_splits",
    srcs = ["row_splits.cc"],
    hdrs = ["row_splits.h"],
    visibility = ["//kernels:__subpackages__"],
    deps = ["//core/op"],
)

kernel_family(
    name = "sparse",
    exclude = ["row_splits.*"],
    deps = [
        ":row_splits",
        "//core/formats",
        "//kernels/array",
        "//kernels/array:movement",
        "//kernels/list:variant_value",
        "//kernels/string:hash_functions",
        "//third_party:absl",
    ],
)
