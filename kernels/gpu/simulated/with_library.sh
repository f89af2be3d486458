#!/usr/bin/env bash
# with_library.sh LIBRARY PROGRAM [ARGUMENT...]: runs PROGRAM with LIBRARY as its libtensorflow.so.2.
# The loader takes a preloaded library for any other of the same soname.
LD_PRELOAD=$1 exec "${@:2}"
