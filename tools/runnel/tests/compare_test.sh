#!/usr/bin/env bash
# `runnel compare`, with a copy of this library as the other one.
set -euo pipefail
source tools/runnel/tests/expect.sh

other=$TEST_TMPDIR/other.so
cp c/libtensorflow.so.2 "$other"
noisy=tools/runnel/tests/noisy.pbtxt

expect 0 'probabilities*float32[4,3]*agrees*Median time*Runnel*Runnel' \
  compare "$saved" --against "$other" -n 2 --shape 4,8,8
expect 0 '{"agrees": true*"texts": {"agrees": true, "type": "string[2]"*"other_ms"' \
  compare "$frozen" --against "$other" -n 2 --json -o texts -o scaled/y \
  -i 'texts=["a string that is too long to be kept in place", ""]' -i 'x=[[NaN, 1]]'
expect 1 'floats*differs*integers*differs in * elements' \
  compare "$noisy" --against "$other" -n 1 -o floats -o integers
expect 0 'agrees' compare "$noisy" --against "$other" -n 1 -o floats --tolerance 100

expect 0 'y*agrees*Runnel * in bfloat16*Runnel * in float32' \
  compare tools/runnel/tests/dense.pbtxt --precision bfloat16 -n 2 --tolerance 0.03
expect 0 'probabilities*agrees' compare "$saved" --precision int8 -n 2 --tolerance 0.1

expect 2 '--against' compare "$saved"
expect 1 "the library 'absent.so' failed*No such file" compare "$saved" -n 1 --against absent.so
expect 1 'failed' compare "$saved" -n 1 --against "$frozen"
