# The kernels of GPUs. Files named *_functors.cc hold what runs there, and are built twice: by nvcc,
# and for the simulated device. The other files check arguments and plan launches, and are built
# once. A binary links :on_host or :on_cuda.

package(default_visibility = ["//visibility:public"])

# Lets a header of scalar functions serve the CPU's kernels and functors alike.
cc_library(
    name = "portable",
    hdrs = ["portable.h"],
)

cc_library(
    name = "launch",
    hdrs = [
        "divisor.h",
        "elements.h",
        "group.h",
        "launch.h",
        "stream.h",
    ],
    deps = [
        ":portable",
        "//core/tensor",
    ],
)
