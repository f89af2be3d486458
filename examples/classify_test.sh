#!/usr/bin/env bash
# The example names each picture rightly, and reports a model that is not there.
set -euo pipefail

answers=$(examples/classify examples/shapes_model | grep -o 'is a [a-z]*')
diff <(echo "$answers") <(printf 'is a %s\n' square plus cross)

if message=$(examples/classify no/such/model 2>&1); then exit 1; fi
grep -q 'classify: .*no/such/model' <<<"$message"

[[ $(examples/signature examples/shapes_model) == 'It is a plus' ]]
