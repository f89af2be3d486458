#!/usr/bin/env bash
# docs/ops.md says what the registry does.
set -euo pipefail

if ! tools/ops_page | diff docs/ops.md -; then
  echo 'docs/ops.md is out of date. Run: tools/dev bazel run //tools:ops_page > docs/ops.md'
  exit 1
fi
