"""gensim's whole job, as `fastcbow bench` runs it, under `patch`."""

import runpy
from pathlib import Path

import fastcbow
from fastcbow.gensim import patch

if __name__ == "__main__":
    with patch():
        runpy.run_path(
            str(Path(fastcbow.__file__).parent / "cli" / "bench" / "peers.py"), run_name="__main__"
        )
