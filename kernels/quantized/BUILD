load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "quantized",
    deps = [
        "//kernels/array",
        "//kernels/array:movement",
        "//kernels/nn",
        "//kernels/nn:input_shaped",
        "//kernels/product/compute",
        "//kernels/simd/nn",
    ],
)
