"""Kill a training command at seeded random moments, resume it, and compare with an unbroken run."""

import random
import subprocess
import sys
import time
from collections import Counter


def survive_kills(corpus, folder, kills, options, seed=0):
    """Run after run until `kills` have landed. Returns the tally."""
    command = [sys.executable, "-m", "fastcbow", "train", corpus, "--workers", "1", "--no-progress", *options]
    expected, output, state = folder / "expected.bin", folder / "resumed.bin", folder / "run0"
    for _ in range(2):  # the first may compile
        started = time.monotonic()
        subprocess.run([*command, "-o", expected], check=True, capture_output=True)
    whole, chance, tally = time.monotonic() - started, random.Random(seed), Counter()
    while True:
        # Saving at every pause makes many kills land inside a save.
        resuming = ["-o", output, "--checkpoint", state, "--resume", "--checkpoint-every", "0"]
        with subprocess.Popen([*command, *resuming], stderr=subprocess.PIPE, text=True) as process:
            try:
                errors = process.communicate(
                    timeout=chance.uniform(0.1, 0.7) * whole if tally["kills"] < kills else None
                )[1]
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
                tally["kills"] += 1
                tally["kills inside a save"] += any(state.glob(".*"))
                tally["kills after a checkpoint"] += (state / "checkpoint.safetensors").exists()
                continue
        if process.returncode:
            raise RuntimeError(errors)
        tally["finished runs"] += 1
        tally["runs with the same bytes"] += output.read_bytes() == expected.read_bytes()
        if tally["kills"] >= kills:
            return tally
        state = folder / f"run{tally['finished runs']}"
