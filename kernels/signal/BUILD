load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "signal",
    deps = [
        "//kernels/array:movement",
        "//kernels/image:byte_reader",
        "//kernels/nn:input_shaped",
    ],
)
