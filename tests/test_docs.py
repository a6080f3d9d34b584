"""Runs the `python` and `sh` blocks of each page, in order, in a folder that holds only `corpora/`.

The line before a block may be `<!-- not run: reason -->`, or `<!-- needs: module -->`.
"""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(
    r"^(?: *<!-- *(?P<note>[^\n]*?) *-->\s*\n)? *```(?P<language>\w*)\n(?P<code>.*?)^ *```$", re.M | re.S
)


class Block(NamedTuple):
    language: str
    line: int
    code: str
    lacking: tuple[str, ...]  # the modules that it needs, and that are not installed


def blocks_to_run(text):
    for fence in FENCE.finditer(text):
        kind, _, detail = (fence["note"] or "").partition(":")
        needed = detail.replace(",", " ").split() if kind == "needs" else []
        if fence["language"] in ("python", "sh") and kind != "not run":
            lacking = tuple(module for module in needed if not importlib.util.find_spec(module))
            yield Block(
                fence["language"],
                text.count("\n", 0, fence.start("code")),
                textwrap.dedent(fence["code"]),
                lacking,
            )


def run_in_shell(block, page):
    python = shlex.quote(sys.executable)
    commands = f'python() {{ {python} "$@"; }}\nfastcbow() {{ python -m fastcbow "$@"; }}\n'
    result = subprocess.run(
        ["sh", "-ec", commands + block.code],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, f"{page.name}, line {block.line}:\n{block.code}\n{result.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    blocks = list(blocks_to_run(page.read_text("utf-8")))
    if not shutil.which("sh") and any(block.language == "sh" for block in blocks):
        pytest.skip("needs a POSIX shell")
    shutil.copytree(ROOT / "corpora", tmp_path / "corpora")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in (block for block in blocks if not block.lacking):
        if block.language == "sh":
            run_in_shell(block, page)
        else:  # padded, so that a traceback shows the page's own lines
            exec(compile("\n" * block.line + block.code, page, "exec"), names)
    if left_out := [
        f"line {block.line} needs {', '.join(block.lacking)}" for block in blocks if block.lacking
    ]:
        pytest.skip(f"{page.name}: the other examples ran, but {'; '.join(left_out)}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", FENCE.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_which_blocks_are_run():
    page = textwrap.dedent("""\
        ```python
        first
        ```
        ```text
        output
        ```
        <!-- not run: it downloads -->
        ```sh
        left out
        ```
        <!-- needs: no_such_module -->
        ```python
        left out
        ```
        <!-- needs: json -->
          ```sh
          second
          ```
        """)
    assert list(blocks_to_run(page)) == [
        ("python", 1, "first\n", ()),
        ("python", 12, "left out\n", ("no_such_module",)),
        ("sh", 16, "second\n", ()),
    ]
