"""Runs a black-box test on the simulated GPU."""

def simulated_test(name, binary, args = [], data = [], **kwargs):
    """Makes a test that runs `binary` with the simulated library in place of the usual one.

    Args:
      name: the test's name.
      binary: a program that is linked to //c:library_under_test.
      args: its arguments.
      data: the files that it reads.
      **kwargs: passed to the test.
    """
    library = "//kernels/gpu/simulated:libtensorflow.so.2"
    native.sh_test(
        name = name,
        srcs = ["//kernels/gpu/simulated:with_library.sh"],
        args = ["$(rootpath %s)" % library, "$(rootpath %s)" % binary] + args,
        data = [library, binary] + data,
        tags = ["simulated"],
        **kwargs
    )
