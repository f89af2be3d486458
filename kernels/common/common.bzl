"""The library of a folder of kernels/common."""

def common_library(name, **kwargs):
    """Makes a library of this folder's sources, which families and devices may use.

    Args:
      name: the folder's name.
      **kwargs: passed to the library.
    """
    native.cc_library(
        name = name,
        srcs = native.glob(["*.cc"], exclude = ["*_test.cc", "*_benchmark.cc"], allow_empty = True),
        hdrs = native.glob(["*.h"]),
        visibility = ["//kernels:above_simd"],
        **kwargs
    )
