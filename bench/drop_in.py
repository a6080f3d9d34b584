"""gensim's whole job, as `fastcbow bench` runs it, with the drop-in switched on."""

import runpy

from fastcbow.gensim import patch

if __name__ == "__main__":
    with patch():
        runpy.run_module("fastcbow.cli.bench.peers", run_name="__main__")
