import json

import pytest
from click.testing import CliRunner

from fastcbow.cli import main
from tests.samples import environment, topic_lines, write_lines


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", environment()["PYTHONPATH"])


def test_a_table_json_and_a_picture(austen, tmp_path):
    pytest.importorskip("gensim")
    options = "--vector-size 4,8 --workers 1 --epochs 2 --repeats 1 --peers gensim --json b.json --plot b.png"
    result = CliRunner().invoke(main, ["bench", str(austen), *options.split()])
    assert result.exit_code == 0, result.output
    rows = [line.split()[:4] for line in result.stdout.splitlines()[4:]]
    assert rows == [[system, "negative", size, "1"] for size in "48" for system in ("fastcbow", "gensim")]
    saved = json.loads((tmp_path / "b.json").read_text())
    for case in saved["cases"]:
        assert case["options"]["preset"] == "classic"
        rate, (seconds,) = case["words_per_second"], case["seconds"]
        assert rate["training"]["median"] == pytest.approx(2 * saved["tokens"] / seconds["training"])
        assert rate["reading"]["median"] == pytest.approx(saved["tokens"] / seconds["reading"])
    assert (tmp_path / "b.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("options", [[], ["--preset", "fast", "--no-position-weights", "--window", "3,2"]])
def test_it_times_the_recipe_that_train_chooses(options, tmp_path):
    write_lines(tmp_path / "text", topic_lines(3000))
    for command in ("bench --repeats 1 --json b.json", "train -o v.txt --report t.json"):
        result = CliRunner().invoke(main, [*command.split(), "text", "--workers", "1", *options])
        assert result.exit_code == 0, result.output
    (case,) = json.loads((tmp_path / "b.json").read_text())["cases"]
    assert case["options"] == json.loads((tmp_path / "t.json").read_text())["options"] | {"workers": 1}


def test_given_workers_are_compared_with_one(tmp_path):
    write_lines(tmp_path / "text", topic_lines(3000))
    result = CliRunner().invoke(main, "bench text --workers 2 --repeats 1 --json b.json")
    assert result.exit_code == 0, result.output
    one, two = json.loads((tmp_path / "b.json").read_text())["cases"]
    assert two["gain"] == pytest.approx(one["seconds"][0]["training"] / two["seconds"][0]["training"])
    heading, *rows = result.stdout.splitlines()[3:]
    assert heading.endswith("gain over 1 worker")
    assert [row.split()[-1] for row in rows] == ["1.00x", f"{two['gain']:.2f}x"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "missing.txt"),
        ("--workers 0", "workers must be"),
        ("--peers gensim --preset quality", "same job with this --preset"),
        ("--plot picture.doc", "format"),
    ],
)
def test_bad_input(options, message):
    result = CliRunner().invoke(main, f"bench missing.txt {options}")
    assert result.exit_code == 1
    assert message in result.stderr
