"""The inputs of the benchmarks."""

import lzma
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
WORKERS = 2
_TITLES = {
    "EMMA",
    "MANSFIELD PARK",
    "NORTHANGER ABBEY",
    "Persuasion",
    "PRIDE AND PREJUDICE",
    "SENSE AND SENSIBILITY",
}


class Data(NamedTuple):
    folder: Path
    scratch: Path
    quick: bool  # tiny inputs and one round, only to try the code

    def rounds(self, count: int) -> range:
        """Return the numbers of the rounds. They start at 1, so that they serve as seeds."""
        return range(1, 2 if self.quick else count + 1)

    def lines(self, corpus: str, characters: int = -1) -> list[str]:
        """Return a corpus's paragraphs, or those in about its first so many characters."""
        folder = ROOT if corpus == "austen" else self.folder
        with lzma.open(folder / "corpora" / f"{corpus}.txt.xz", "rt", encoding="utf-8") as file:
            return [line.rstrip("\n") for line in file.readlines(600_000 if self.quick else characters)]

    def text_file(self, lines: list[str]) -> Path:
        path = self.scratch / "corpus.txt"
        path.write_text("\n".join(lines) + "\n", "utf-8")
        return path

    def novels(self) -> list[list[str]]:
        """Return the paragraphs of each of Austen's six novels."""
        lines = self._replace(quick=False).lines("austen")
        starts = [number for number, line in enumerate(lines) if line in _TITLES]
        novels = [lines[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=True)]
        return [novel[:150] for novel in novels] if self.quick else novels
