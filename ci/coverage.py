"""Sums up gcov's JSON reports, given one a line. A line counts once, if any copy of it ran."""

import json
import os
import re
import sys
from collections import Counter

PRODUCT = re.compile(r"(core|kernels)/(?!.*(testing|_test\.|_benchmark\.))")


def main() -> None:
    ran: dict[tuple[str, int], bool] = {}
    for report in sys.stdin:
        for source in json.loads(report)["files"]:
            path = os.path.normpath(source["file"])
            if PRODUCT.match(path):
                for line in source["lines"]:
                    key = (path, line["line_number"])
                    ran[key] = ran.get(key, False) or line["count"] > 0

    lines: Counter[str] = Counter()
    covered: Counter[str] = Counter()
    for (path, _), has_run in ran.items():
        top, family = path.split("/")[:2]
        for folder in (f"{top}/{family}", top, "total"):
            lines[folder] += 1
            covered[folder] += has_run
    for folder, count in sorted(lines.items()):
        print(f"{folder:20} {covered[folder]:6} of {count:6} {covered[folder] / count:7.1%}")


if __name__ == "__main__":
    main()
