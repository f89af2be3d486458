"""Prints kernels/string/regex_tables.cc. Format the result.

The argument is a folder with the Unicode Character Database, such as /usr/share/unicode from
Debian's unicode-data. TensorFlow 2.19.1's regular expressions follow version 15.0.0.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# The distances by which RE2 means "to the other of an even and the next odd character", and "to
# the other of an odd and the next even one".
EVEN_ODD = 1
ODD_EVEN = -1


def records(path: Path) -> Iterator[list[str]]:
    for line in path.read_text(encoding="utf-8").splitlines():
        if content := line.partition("#")[0].strip():
            yield [field.strip() for field in content.split(";")]


def classes(folder: Path) -> dict[str, set[int]]:
    """The characters of each script, general category and major class of categories."""
    members: dict[str, set[int]] = defaultdict(set)
    for path in (folder / "Scripts.txt", folder / "extracted/DerivedGeneralCategory.txt"):
        for span, name in records(path):
            if name == "Cn":  # Unassigned characters are in no class.
                continue
            first, _, last = span.partition("..")
            codes = range(int(first, 16), int(last or first, 16) + 1)
            members[name].update(codes)
            if path.name != "Scripts.txt":
                members[name[0]].update(codes)
    return members


def runs(values: dict[int, int]) -> list[list[int]]:
    """[first, last, value] for each run of neighbouring characters with one value."""
    found: list[list[int]] = []
    for code, value in sorted(values.items()):
        if found and found[-1][1:] == [code - 1, value]:
            found[-1][1] = code
        else:
            found.append([code, code, value])
    return found


def case_distances(folder: Path) -> dict[int, int]:
    """Leads from each character to the next that differs only in case, and from last to first."""
    cycles: dict[int, set[int]] = defaultdict(set)
    for code_text, status, folded, _ in records(folder / "CaseFolding.txt"):
        if status in ("C", "S"):
            cycles[int(folded, 16)].update((int(code_text, 16), int(folded, 16)))
    distances = {}
    for cycle in map(sorted, cycles.values()):
        for code, following in zip(cycle, cycle[1:] + cycle[:1], strict=True):
            distances[code] = following - code
            if abs(following - code) == 1:
                distances[code] = ODD_EVEN if min(code, following) % 2 else EVEN_ODD
    return distances


def main() -> None:
    folder = Path(sys.argv[1])
    heading = (folder / "Scripts.txt").read_text(encoding="utf-8").partition(".txt")[0]
    version = heading.partition("-")[2]
    print(f"// Unicode {version}'s classes and case folding. Made by tools/regex_tables.py.")
    print('#include "kernels/string/regex_tables.h"\n\n#include <iterator>\n')
    print("namespace re2 {\nnamespace {\n")
    groups = []
    for name, codes in sorted(classes(folder).items()):
        table = "k" + name.replace("_", "")
        spans = (f"{{{first:#x}, {last:#x}}}" for first, last, _ in runs(dict.fromkeys(codes, 0)))
        print(f"constexpr CharacterRange {table}[] = {{{', '.join(spans)}}};")
        groups.append(f'{{"{name}", {table}}}')
    print("\n}  // namespace\n")
    folds = (f"{{{first:#x}, {last:#x}, {by}}}" for first, last, by in runs(case_distances(folder)))
    for kind, name, rows in (("UGroup", "groups", groups), ("CaseFold", "casefold", folds)):
        print(f"constinit const {kind} unicode_{name}[] = {{{', '.join(rows)}}};")
        print(f"constinit const int num_unicode_{name} = std::size(unicode_{name});\n")
    print("}  // namespace re2")


if __name__ == "__main__":
    main()
