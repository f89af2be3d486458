"""The BUILD file of a family of ops."""

def kernel_family(name, deps = [], exclude = [], **kwargs):
    """Makes the library of this folder's ops.

    Args:
      name: the folder's name.
      deps: what the kernels need besides //core/op.
      exclude: files of this folder that belong to other targets.
      **kwargs: passed to the library.
    """
    native.cc_library(
        name = name,
        srcs = native.glob(["*.cc"], exclude = ["*_test.cc", "*_benchmark.cc"] + exclude),
        hdrs = native.glob(["*.h"], exclude = exclude, allow_empty = True),
        deps = ["//core/op"] + deps,
        visibility = ["//visibility:public"],
        alwayslink = True,  # Nothing refers to an op: it registers through a linker section.
        **kwargs
    )
