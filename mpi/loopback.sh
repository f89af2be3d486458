# For the scripts of this folder to source: runs MPI jobs that stay on this machine.
# shellcheck shell=bash

export UCX_TLS=self,sm

# on_ranks COUNT [MPIEXEC_OPTIONS] PROGRAM [ARGS]
on_ranks() {
  timeout 240 external/mpi/mpiexec -launcher fork -hosts 127.0.0.1 -iface lo -n "$@"
}

# train COUNT [STEPS [BATCH [WIDTH]]]
train() {
  on_ranks "$1" examples/distributed/train mpi/libtensorflow_mpi.so "${@:2}"
}
