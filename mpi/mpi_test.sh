#!/bin/bash
# Runs collectives_test on several ranks, and the example on one and on two.
set -euo pipefail
source mpi/loopback.sh
unset XML_OUTPUT_FILE TEST_PREMATURE_EXIT_FILE # The ranks would share them.

on_ranks 3 mpi/collectives_test --gtest_brief=1 --gtest_filter='Collectives.*:EagerCollectives.*'
on_ranks 2 mpi/collectives_test --gtest_brief=1 --gtest_filter='Departure.ByExit'
RUNNEL_MPI_TIMEOUT=0.2 on_ranks 2 mpi/collectives_test --gtest_brief=1 --gtest_filter='DefaultTimeout.*'

# mpiexec ends the job when a rank dies. With a shell in between, the survivor has to notice.
report=$(RUNNEL_MPI_PEER_TIMEOUT=1 on_ranks 2 -disable-auto-cleanup \
  sh -c 'trap "" USR1; mpi/collectives_test --gtest_filter=Departure.ByDeath; true' 2>&1 || true)
grep -q 'PASSED.* 1 test' <<<"$report" || {
  echo "$report"
  exit 1
}

# The losses before and after, and the last layer's norm, must agree; and the loss must fall.
{
  train 1
  train 2
} | tee /dev/stderr | tr -d , | awk '
  function near(a, b) { return (a - b) ^ 2 < (1e-4 * a) ^ 2 }
  NR == 1 { before = $4; after = $6; norm = $9 }
  NR == 2 { ok = $2 == 2 && near(before, $4) && near(after, $6) && near(norm, $9) }
  END { exit !(ok && after < before / 2) }'
