"""Builds files of functors for the simulated device and for CUDA."""

load("//third_party/cuda:cuda.bzl", "cuda_library")

def gpu_functors(name, srcs, deps = []):
    """Makes NAME_host with the C++ compiler and NAME_cuda with nvcc. A binary links one of them.

    Args:
      name: the stem of both libraries' names.
      srcs: .cc files that launch functors, behind plain functions.
      deps: the header-only libraries that declare those functions, and others that they include.
    """
    deps = ["//kernels/gpu:launch"] + deps
    native.cc_library(name = name + "_host", srcs = srcs, deps = deps, alwayslink = True)
    cuda_library(name = name + "_cuda", srcs = srcs, deps = deps)
