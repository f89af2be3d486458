#!/bin/bash
# Times the example's training step on one rank and on two, through shared memory and through TCP on
# loopback. Each figure is the best of three runs. It needs two idle cores.
set -euo pipefail
source mpi/loopback.sh

best() {
  for _ in 1 2 3; do train "$@"; done | awk '{ print $(NF - 3) }' | sort -g | head -1
}

echo '| Batch | Width | 1 rank, ms | 2 ranks, ms | 2 ranks over TCP, ms |'
echo '|---|---|---|---|---|'
while read -r steps batch width; do
  one=$(best 1 "$steps" "$batch" "$width" </dev/null)
  two=$(best 2 "$steps" "$batch" "$width" </dev/null)
  tcp=$(MPIR_CVAR_NOLOCAL=1 UCX_TLS=tcp UCX_NET_DEVICES=lo best 2 "$steps" "$batch" "$width" </dev/null)
  echo "| $batch | $width | $one | $two | $tcp |"
done <<'SIZES'
1000 64 32
50 256 1024
20 4096 512
SIZES
