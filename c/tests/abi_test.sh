#!/bin/bash
# The shared libraries' names, dependencies and symbols, and the public headers as C99.
# usage: abi_test.sh TOOL_PREFIX
set -euo pipefail

tools=$1
library=c/libtensorflow.so.2

expect() {
  if [[ $2 != "$3" ]]; then
    printf '%s: expected "%s", found:\n%s\n' "$1" "$2" "$3"
    exit 1
  fi
}

dynamic_entries() { "${tools}readelf" -d "$1" | sed -n "s/.*($2).*\[\(.*\)\]/\1/p"; }

for file in "$library" c/libtensorflow_framework.so.2; do
  expect "soname" "${file#c/}" "$(dynamic_entries "$file" SONAME)"
  expect "run path" "" "$(dynamic_entries "$file" 'R[A-Z]*PATH')"
  expect "dependencies beyond libc" "" \
    "$(dynamic_entries "$file" NEEDED | grep -Ev '^(lib(c|m|dl|rt|pthread)\.so|ld-linux)' || true)"
  expect "symbol version" 1 "$("${tools}readelf" -V "$file" | grep -c 'Name: VERS_1.0$')"
done

symbols=$("${tools}nm" -D --defined-only "$library" | awk '$2 != "A" {print $3}')
expect "symbols beyond the C API" "" \
  "$(grep -Ev '^(TFE?_\w+@@VERS_1\.0|RN_\w+@@RUNNEL_1\.[012])$' <<<"$symbols" || true)"

declared=$("${tools}cpp" -P -Ic/include c/tests/public_headers.h | tr '\n' ' ' |
  grep -oP 'visibility\("default"\)\)\)[^(]*\b\K(TFE?|RN)_\w+(?=\()' | sort -u)
expect "declared functions that are not exported" "" \
  "$(comm -23 <(echo "$declared") <(cut -d@ -f1 <<<"$symbols" | sort))"

for header in $(find -L c/include -name '*.h'); do
  "${tools}gcc" -std=c99 -pedantic -Wall -Wextra -Wstrict-prototypes -Werror -fsyntax-only \
    -Ic/include -include "$header" -x c - <<<'extern int not_empty;'
done
