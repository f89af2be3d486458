# Ops on strings: text, regular expressions, numbers, encodings and hashes.

load("//kernels:family.bzl", "kernel_family")

cc_library(
    name = "hash_functions",
    srcs = ["hash_functions.cc"],
    hdrs = ["hash_functions.h"],
    visibility = ["//kernels:__subpackages__"],
)

kernel_family(
    name = "string",
    exclude = ["hash_functions.*"],
    deps = [
        ":hash_functions",
        "//kernels/array:movement",
        "//kernels/sparse:row_splits",
        "//third_party:absl",
        "//third_party:re2",
    ],
)
