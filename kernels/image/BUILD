load("//kernels:family.bzl", "kernel_family")

cc_library(
    name = "byte_reader",
    hdrs = ["byte_reader.h"],
    visibility = ["//kernels:__subpackages__"],
)

kernel_family(
    name = "image",
    exclude = ["byte_reader.h"],
    deps = [
        ":byte_reader",
        "//kernels/array:movement",
        "//kernels/nn:input_shaped",
        "//kernels/random",
        "//kernels/simd/nn",
        "//third_party:jpeg",
        "//third_party:png",
    ],
)
