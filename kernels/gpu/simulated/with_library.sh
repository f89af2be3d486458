#!/usr/bin/env bash
# with_library.sh LIBRARY PROGRAM [ARGUMENT...]: runs PROGRAM with LIBRARY as its libtensorflow.so.2.
# The loader searches this variable's folders before a program's own run path.
LD_LIBRARY_PATH=$(realpath "$(dirname "$1")") exec "${@:2}"
