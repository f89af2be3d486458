# Matrix decompositions, solvers and functions.

load("//kernels:family.bzl", "kernel_family")

# Eigen's templates are slow to compile, so they stay in one file that rarely changes.
cc_library(
    name = "decompositions",
    srcs = [
        "bidiagonal.cc",
        "decompositions.cc",
    ],
    hdrs = [
        "bidiagonal.h",
        "decompositions.h",
    ],
    deps = [
        "//core/tensor",
        "//kernels/simd/linalg",
        "//third_party:eigen",
    ],
)

kernel_family(
    name = "linalg",
    exclude = [
        "bidiagonal.*",
        "decompositions.*",
    ],
    deps = [
        ":decompositions",
        "//kernels/common/arguments",
        "//kernels/common/movement",
        "//kernels/common/product",
    ],
)
