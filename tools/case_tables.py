"""Prints kernels/string/case_tables.h from Python's Unicode database. Format the result.

Python 3.15 has Unicode 17, as does the ICU that conda-forge's TensorFlow 2.19.1 uses.
"""

import sys
import unicodedata
from collections.abc import Callable

CHARACTERS = [chr(code) for code in range(sys.maxunicode + 1)]


def table(kind: str, name: str, rows: list[str]) -> str:
    return f"inline constexpr {kind} {name}[] = {{{', '.join(rows)}}};\n"


def shifts(convert: Callable[[str], str]) -> list[str]:
    """Runs of evenly spaced characters that move by one distance."""
    runs: list[list[int]] = []
    for character in CHARACTERS:
        converted, code = convert(character), ord(character)
        if converted == character or len(converted) > 1:
            continue
        distance = ord(converted) - code
        if runs and runs[-1][3] == distance:
            first, last, step, _ = runs[-1]
            if code - last == step or (first == last and code - last == 2):
                runs[-1] = [first, code, code - last, distance]
                continue
        runs.append([code, code, 1, distance])
    return [f"{{{first:#x}, {last:#x}, {step}, {by}}}" for first, last, step, by in runs]


def expansions(convert: Callable[[str], str]) -> list[str]:
    def escaped(text: str) -> str:
        return "".join(c if c.isascii() else f"\\u{ord(c):04x}" for c in text)

    return [f'{{{ord(c):#x}, "{escaped(convert(c))}"}}' for c in CHARACTERS if len(convert(c)) > 1]


def bounds(belongs: Callable[[str], bool]) -> list[str]:
    member = [False, *map(belongs, CHARACTERS)]
    return [hex(code) for code in range(len(CHARACTERS)) if member[code] != member[code + 1]]


def ends_word(prefix: str) -> bool:
    """Python has these two properties only in its rule for the final sigma."""
    return (prefix + "Σ").lower().endswith("ς")


def main() -> None:
    print(
        f"// Unicode {unicodedata.unidata_version}'s case mappings. Made by tools/case_tables.py."
    )
    print("#pragma once\n\nnamespace runnel {\n")
    print("// Every `step`-th character from `first` to `last` maps to the one `distance` away.")
    print("struct CaseShift { char32_t first; char32_t last; int step; int distance; };\n")
    print("// A character that maps to several.")
    print("struct CaseExpansion { char32_t character; char text[8]; };\n")
    for name, convert in (("Lower", str.lower), ("Upper", str.upper)):
        print(table("CaseShift", f"k{name}Shifts", shifts(convert)))
        print(table("CaseExpansion", f"k{name}Expansions", expansions(convert)))
    print("// Sets of characters, as the points at which membership changes.")
    print(table("char32_t", "kCasedBounds", bounds(ends_word)))
    ignorable = bounds(lambda c: ends_word("A" + c) and not ends_word(c))
    print(table("char32_t", "kCaseIgnorableBounds", ignorable))
    print("}  // namespace runnel")


if __name__ == "__main__":
    main()
