"""Runs the conformance runner that is named first, with the other arguments.

The runner goes on in a new process after a crash. This makes a sticky error of CUDA's such a crash,
so that it fails one case and not all that follow.
"""

import importlib
import os
import runpy
import sys
from pathlib import Path
from typing import Any

from ci.gpu.jobs import STICKY_ERROR


def main() -> None:
    del sys.argv[0]
    sys.path.insert(0, str(Path(sys.argv[0]).parent))
    compare: Any = importlib.import_module("compare")
    usual_difference = compare.difference

    def difference(*arguments: Any) -> str | None:
        found: str | None = usual_difference(*arguments)
        if found and STICKY_ERROR.search(found):
            os._exit(1)
        return found

    compare.difference = difference
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
