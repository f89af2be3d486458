load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "quantized",
    deps = [
        "//kernels/nn",
        "//kernels/nn:input_shaped",
    ],
)
