"""How a timed job starts: `python -P child.py PROGRAM ARGUMENT...`, where PROGRAM is "fastcbow" or a script.

`python -m fastcbow` would import from the working folder, and would go on training after its parent was killed.
"""

import os
import runpy
import sys
import threading
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path


class _ThisFastcbow:
    """Finds the very package that is timing the job, installed or not, and nothing else that lies beside it."""

    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(Path(__file__).parents[3])]) if name == "fastcbow" else None


def _end_with_parent() -> None:
    """Wait on standard input: a pipe whose other end the system closes when the parent ends, in any way."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.meta_path.insert(0, _ThisFastcbow)
    del sys.argv[0]
    if sys.argv[0] == "fastcbow":
        runpy.run_module("fastcbow", run_name="__main__")
    else:
        runpy.run_path(sys.argv[0], run_name="__main__")
