"""Which files of a folder are part of the corpus."""

from pathlib import Path

import pandas as pd
import pytest

from fastcbow import Files, Vectors


def found_among(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("good tea")
    return {Path(path).relative_to(folder).as_posix() for path in Files(folder).paths}


@pytest.mark.parametrize("table", ["index.csv", "_data/authors.jsonl", "part-00000"])
@pytest.mark.parametrize(
    "texts",
    [
        ["_posts/a.txt", "_drafts/b.md", "_index.md", "_intro", "state.json"],
        ["README.md", "LICENSE", "guide.md"],
        ["README.md", "one/README.md", "two/README.rst"],
    ],
)
def test_a_table_beside_texts_hides_none_of_them(tmp_path, texts, table):
    assert found_among(tmp_path, texts) == set(texts)
    assert found_among(tmp_path, [table]) == {*texts, table}


@pytest.mark.parametrize(
    "side_files",
    [
        ["_SUCCESS", "_started_12", "_committed_12", "_delta_log/0.json", "_temporary/0/part-00000"],
        ["README.md", "LICENSE", "data/readme.txt", "data/dataset_info.json", "data/state.json"],
        ["_metadata", "_common_metadata", "Thumbs.db", ".notes.txt", ".git/HEAD"],
    ],
)
def test_known_side_files_are_left_out(tmp_path, monkeypatch, side_files):
    assert found_among(tmp_path, [*side_files, "data/a.jsonl"]) == {"data/a.jsonl"}
    monkeypatch.chdir(tmp_path)
    assert [Path(path) for path in Files(".").paths] == [Path("data/a.jsonl")]


def test_files_know_whether_they_came_from_a_folder(tmp_path):
    found_among(tmp_path, ["a.txt"])
    assert Files(tmp_path).has_folder
    assert not Files(tmp_path / "a.txt").has_folder


@pytest.mark.parametrize("name", ["v.csv", "v.tsv.gz", "v.parquet", "v.bin"])
def test_vectors_in_any_format_are_left_out(tmp_path, name):
    vectors = Vectors(["tea", "soup"], [[0.5, 1], [1, 0.5]])
    vectors.save(tmp_path / name)
    vectors.save_neighbours(tmp_path / "neighbours.csv", topn=1)
    pd.DataFrame({"text": ["fastcbow vectors"]}).to_parquet(tmp_path / "b.parquet")
    assert found_among(tmp_path, ["a.txt"]) == {"a.txt", "b.parquet"}
