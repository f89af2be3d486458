"""Builds files of functors for the simulated device, for CUDA, and for fibers in place of CUDA."""

load("//third_party/cuda:cuda.bzl", "cuda_library")

def gpu_functors(name, srcs, deps = []):
    """Makes NAME_host, NAME_cuda and NAME_fibers. A binary links one of them.

    Args:
      name: the stem of both libraries' names.
      srcs: .cc files that launch functors, behind plain functions.
      deps: the header-only libraries that declare those functions, and others that they include.
    """
    deps = ["//kernels/gpu:launch"] + deps
    native.cc_library(name = name + "_host", srcs = srcs, deps = deps, alwayslink = True)
    cuda_library(name = name + "_cuda", srcs = srcs, deps = deps)
    native.cc_library(
        name = name + "_fibers",
        testonly = True,
        srcs = srcs,
        copts = [
            "-Ikernels/gpu/fibers",
            "--include=kernels/gpu/fibers/cuda_runtime.h",
            "-Wno-unknown-pragmas",
        ],
        deps = deps + ["//kernels/gpu/fibers:cuda"],
        alwayslink = True,
    )
