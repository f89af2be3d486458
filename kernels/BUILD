# Every family of ops. A folder kernels/NAME joins by having a target of the same name.

NOT_FAMILIES = [
    "simd",
    "testing",
]

cc_library(
    name = "kernels",
    visibility = ["//visibility:public"],
    deps = ["//kernels/" + family for family in subpackages(
        include = ["*"],
        allow_empty = True,
        exclude = NOT_FAMILIES,
    )],
)
