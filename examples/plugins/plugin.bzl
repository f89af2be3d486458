"""Builds a plug-in as its authors do for TensorFlow."""

FRAMEWORK = "//c:libtensorflow_framework.so.2"

def plugin(name, exports = None, copts = [], deps = [], **kwargs):
    """Makes a shared library that leaves the C API to whichever host loads it.

    Args:
      name: the file's name.
      exports: a version script, if not all symbols are to be visible.
      copts: more options for the compiler.
      deps: what it needs besides the public headers.
      **kwargs: passed to cc_binary.
    """
    native.cc_binary(
        name = name,
        additional_linker_inputs = [FRAMEWORK] + ([exports] if exports else []),
        copts = ["-fvisibility=default"] + copts,
        data = [FRAMEWORK],
        linkopts = ["-Wl,--push-state,--no-as-needed,$(location %s),--pop-state" % FRAMEWORK] +
                   (["-Wl,--version-script=$(location %s)" % exports] if exports else []),
        linkshared = True,
        deps = ["//c:headers"] + deps,
        **kwargs
    )
