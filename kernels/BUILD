# Every family of ops. A folder kernels/NAME joins by calling kernel_family in its BUILD file.

NOT_FAMILIES = [
    "cuda",
    "gpu",
    "simd",
    "testing",
    "window",
]

FAMILIES = ["//kernels/" + name for name in subpackages(
    include = ["*"],
    exclude = NOT_FAMILIES,
)]

cc_library(
    name = "kernels",
    visibility = ["//visibility:public"],
    deps = FAMILIES,
)

filegroup(
    name = "op_cases",
    srcs = [family + ":op_cases" for family in FAMILIES],
    visibility = [
        "//fuzz:__pkg__",
        "//kernels/testing:__pkg__",
    ],
)
