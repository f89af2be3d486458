load("//kernels:family.bzl", "kernel_family")

MOVEMENT_SRCS = [
    "gather.cc",
    "strided_copy.cc",
]

MOVEMENT_HDRS = [
    "gather.h",
    "run_copier.h",
    "strided_copy.h",
]

# Transposing, slicing, padding and gathering, for the kernels of any family.
cc_library(
    name = "movement",
    srcs = MOVEMENT_SRCS,
    hdrs = MOVEMENT_HDRS,
    visibility = ["//visibility:public"],
    deps = [
        "//core/tensor",
        "//kernels/gpu:device_routines",
    ],
)

kernel_family(
    name = "array",
    exclude = MOVEMENT_SRCS + MOVEMENT_HDRS,
    deps = [
        ":movement",
        "//core/op:device",
        "//kernels/gpu:device_routines",
        "//kernels/list:variant_value",
        "//kernels/state",
    ],
)

cc_test(
    name = "movement_test",
    srcs = ["movement_test.cc"],
    deps = [
        ":movement",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "random_arguments_test",
    srcs = ["random_arguments_test.cc"],
    deps = [
        ":array",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "rewrites_test",
    size = "small",
    srcs = ["rewrites_test.cc"],
    deps = [
        ":array",
        "//core/graph/autodiff",
        "//core/runtime:session",
        "//kernels/control",
        "//third_party:gtest_main",
    ],
)
