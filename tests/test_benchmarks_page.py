import re
import shutil

from bench.__main__ import OTHER_PAGES, PAGE, TABLES, fill_slot


def test_the_page_has_one_slot_for_each_table():
    text = "".join(page.read_text("utf-8") for page in {PAGE, *OTHER_PAGES.values()})
    slots = re.findall(r"^<!--(\w+)-->$", text, re.MULTILINE)
    assert sorted(slots[::2]) == sorted([*TABLES, "machine"])
    assert slots[1::2] == ["end"] * len(slots[::2])


def test_a_table_replaces_only_its_own_slot(tmp_path):
    page = shutil.copy(PAGE, tmp_path / "page.md")
    fill_slot(page, "whole", "old")
    before = page.read_text("utf-8")
    fill_slot(page, "whole", r"new \1")
    assert page.read_text("utf-8") == before.replace("-->\nold\n", "-->\nnew \\1\n") != before
