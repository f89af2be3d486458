# Recurrent cells, connectionist temporal classification and edit distances.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "sequence",
    deps = [
        "//kernels/array",
        "//kernels/nn:input_shaped",
        "//kernels/product/compute",
        "//kernels/simd/element",
        "//kernels/sparse",
    ],
)
