"""The BUILD file of a family of ops."""

load("//kernels/gpu/simulated:simulated_test.bzl", "simulated_test")

def kernel_family(name, deps = [], exclude = [], test_data = [], also_visible_to = [], **kwargs):
    """Makes the library of this folder's ops, and two tests from its .optest files.

    `op_test` runs the cases on the CPU, and `op_gpu_test` on the simulated GPU.

    Only devices may depend on the library. A test elsewhere that runs these ops uses `for_tests`.

    Args:
      name: the folder's name.
      deps: what the kernels need besides //core/op.
      exclude: files of this folder that belong to other targets.
      test_data: files that the cases read, by their paths from the workspace root.
      also_visible_to: packages outside kernels that use the family's headers.
      **kwargs: passed to the library.
    """
    native.cc_library(
        name = name,
        srcs = native.glob(["*.cc"], exclude = ["*_test.cc", "*_benchmark.cc"] + exclude),
        hdrs = native.glob(["*.h"], exclude = exclude, allow_empty = True),
        deps = ["//core/op"] + deps,
        visibility = ["//kernels:__pkg__", "//kernels:devices"] + also_visible_to,
        alwayslink = True,  # Nothing refers to an op: it registers through a linker section.
        **kwargs
    )
    native.cc_library(
        name = "for_tests",
        testonly = True,
        deps = [name],
        visibility = ["//visibility:public"],
    )

    cases = native.glob(["*.optest"], allow_empty = True)
    native.filegroup(name = "op_cases", srcs = cases, visibility = ["//kernels:__pkg__"])
    if cases:
        native.cc_test(
            name = "op_test",
            args = ["--gtest_brief=1", "$(rootpaths :op_cases)"],
            data = [":op_cases"] + test_data,
            deps = ["//kernels/testing:op_test_main"],
        )
        simulated_test(
            name = "op_gpu_test",
            binary = ":op_test",
            args = ["--gtest_brief=1", "$(rootpaths :op_cases)"],
            data = [":op_cases"] + test_data,
        )
