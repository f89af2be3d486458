# Three floors, each of which sees only those below it: the devices, the families of ops, and what
# families share (common, which stands on simd). No family sees another.
#
# A folder kernels/NAME is a family, and calls kernel_family in its BUILD file.

package_group(
    name = "devices",
    packages = [
        "//kernels/cuda/...",
        "//kernels/gpu/...",
    ],
)

package_group(
    name = "above_simd",
    packages = [
        "-//kernels/simd/...",
        "//kernels/...",
    ],
)

NOT_FAMILIES = [
    "common/**",
    "cuda",
    "gpu",
    "simd",
    "testing",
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
