import json
import re
import signal
import subprocess
import time

import numpy as np
import pytest
from click.testing import CliRunner

import fastcbow
from fastcbow.cli import main
from tests.kills import survive_kills
from tests.samples import LOSSES, PROGRAM, environment, run_python, topic_lines, write_lines

LINES = topic_lines(1000)


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", environment()["PYTHONPATH"])
    return write_lines(tmp_path / "corpus.txt", LINES)


def run(command, status=0, **more):
    result = CliRunner().invoke(main, command, catch_exceptions=False, **more)
    assert result.exit_code == status, result.output
    return result


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.txt.gz", "v.bin.zst"])
def test_train_writes_what_gensim_reads(name):
    result = run(
        f"train corpus.txt -o {name} --preset classic --vector-size 8 --window 2,1 --no-shrink-windows --workers 1"
    )
    expected = fastcbow.train(
        LINES, preset="classic", vector_size=8, window=(2, 1), shrink_windows=False, workers=1
    ).vectors
    loaded = pytest.importorskip("gensim.models").KeyedVectors.load_word2vec_format(
        name, binary=".bin" in name
    )
    assert loaded.index_to_key == expected.index_to_key
    assert np.array_equal(loaded.vectors, expected.vectors)
    assert result.stdout == ""
    assert "80 vectors of size 8 on 12,000 tokens" in result.stderr
    assert "Read as items separated by spaces: 100% of the first pieces are no words." in result.stderr


def test_encode_from_standard_input_then_train_report_and_fill(corpus):
    run("encode - -o encoded", input=corpus.read_bytes())
    run("train encoded --model m --report run.json --sample 0 --vector-size 8 --validation corpus.txt")
    report = json.loads((corpus.parent / "run.json").read_text())
    assert (report["tokens"], report["vocabulary"], report["options"]["sample"]) == (12_000, 80, 0)
    assert report["verdict"]["kind"] == "items"
    assert [epoch["loss"] for epoch in report["history"]] == [
        epoch.loss for epoch in fastcbow.load("m").history
    ]
    guesses = json.loads(run(["fill", "m", "A1 ____ a2.", "--json", "--topn", "3"]).stdout)
    assert [(g["word"], g["probability"]) for g in guesses] == fastcbow.load("m").fill("a1 __ a2", 3)
    result = run(["fill", "m", "zebra ____ a2"])
    assert result.stdout.split()[:2] == ["word", "probability"]
    assert result.stderr == "Warning: skipped words that the model does not know: 'zebra'\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.txt -o v.txt", "missing.txt: no such file"),
        ("empty.txt -o v.txt", "empty"),
        ("junk -o v.txt", "binary"),
        ("cut.gz -o v.txt", "cut off"),
        ("corpus.txt -o v.txt --alpha 99 --sample 0 --vector-size 8", "lower alpha"),
        ("corpus.txt -o v.txt --epochs 0", "epochs must be"),
        ("corpus.txt -o v.txt --continue-from corpus.txt", "not a fastcbow model"),
        ("junk -o no/v.txt", "cannot write no/v.txt: its folder does not exist"),
        ("junk -o v.txt --model .", "it is a folder"),
        ("junk -o v.safetensors", "cannot write"),
        ("junk -o -", "/dev/stdout"),
        ("junk -o new --checkpoint new/run", "also an input"),
        ("junk --model checkpoint.safetensors --checkpoint .", "also an input"),
        ("junk --continue-from v.txt -o v.txt", "also an input"),
        ("junk -o new --report new", "another output"),
        (". -o corpus.txt", "also an input"),
        ("junk --validation . --model corpus.txt", "also an input"),
        ("corpus.txt -o ./corpus.txt", "also an input"),
        ("junk --validation corpus.txt -o corpus.txt", "also an input"),
    ],
)
def test_bad_input_gives_one_message_and_leaves_the_output_alone(tmp_path, arguments, message):
    for name, content in {
        "v.txt": b"precious",
        "empty.txt": b"",
        "junk": b"\1\0\2",
        "cut.gz": b"\x1f\x8b\x08",
    }.items():
        (tmp_path / name).write_bytes(content)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    lines = [
        line for line in run(f"train {arguments}", 1).stderr.splitlines() if not line.startswith("Compiling")
    ]
    assert len(lines) == 1
    assert message in lines[0]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_token_with_a_space_is_refused_before_training(tmp_path):
    fastcbow.Corpus.encode([["new york", "city"]] * 5, "encoded")
    assert "'new york'" in run("train encoded -o v.txt --epochs 999999999", 1).stderr


def test_the_summary_gives_the_share_with_a_vector_and_names_the_preset(tmp_path):
    write_lines(tmp_path / "corpus.txt", [*LINES, *([f"rare{k}", "a1"] for k in range(2000)), ["a1"]])
    command = "train corpus.txt --vector-size 8 --epochs 1 --model m"
    said = run(f"{command} --report r.json").stderr
    assert "87.5% of the tokens have a vector" in said
    assert json.loads((tmp_path / "r.json").read_text())["coverage"] == 14_001 / 16_001
    assert "with the preset items" in said


def test_help_has_every_option_once_and_the_few_that_matter_first():
    sections = run("train --help").stdout.partition("Main options:")[2].split("\n\n")
    flags = [re.findall(r"^  (?:-\w, )?(--[\w-]+)", section, re.MULTILINE) for section in sections]
    assert {"--output", "--preset", "--vector-size"} < set(flags[0])
    assert len(flags[0]) <= 10
    assert "--scheduler" in flags[-2]
    assert "--walks" in flags[-1]
    assert len(set().union(*flags)) == sum(map(len, flags)) == len(main.commands["train"].params)


def test_words_that_standard_output_cannot_encode_are_escaped():
    fastcbow.train(
        [["왕", "café"]] * 50, preset="classic", vector_size=8, sample=0, tokenizer="whitespace"
    ).save("m")
    result = subprocess.run(
        [*PROGRAM, "fill", "m", "café __"], env=environment(PYTHONIOENCODING="cp1252"), capture_output=True
    )
    assert result.returncode == 0, result.stderr
    assert set(result.stdout.split()[2::2]) == {b"\\uc655", b"caf\xe9"}


def test_usage():
    assert "--vector-size" in run("train corpus.txt --vectorsize 8", 2).stderr
    assert "-o vectors.txt" in run("train corpus.txt", 2).stderr
    assert fastcbow.__version__ in run("--version").stdout
    assert "Examples" in run("train --help").stdout
    assert run_python("import sys, fastcbow.cli; print('numpy' in sys.modules)") == "False\n"


@pytest.mark.parametrize(("limit", "message"), [(10_000, "encoded corpus"), (60_000, "cannot write v.txt")])
def test_a_full_disk(tmp_path, limit, message):
    resource = pytest.importorskip("resource")
    (tmp_path / "v.txt").write_text("precious")
    result = subprocess.run(
        [*PROGRAM, "train", "corpus.txt", "-o", "v.txt", "--no-progress"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        env=environment(PYTHONDONTWRITEBYTECODE="1"),  # or the limit would cut those files too
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert message in result.stderr
    assert (tmp_path / "v.txt").read_text() == "precious"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("loss", "number"), [*zip(LOSSES, [signal.SIGINT, signal.SIGTERM, signal.SIGTERM], strict=True)]
)
def test_a_signal_saves_and_says_how_to_resume(tmp_path, loss, number):
    options = f"--loss {loss} --vector-size 8 --epochs 999999 --checkpoint run --checkpoint-every 0.1".split()
    command = [*PROGRAM, "train", "corpus.txt", "-o", "v.txt", *options]
    # A test run in the background inherits "ignore Ctrl-C".
    listening = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **listening) as process:
        while not (tmp_path / "run/checkpoint.safetensors").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        said = process.communicate()[1]
    assert process.returncode == 128 + number
    assert "--resume" in said
    assert "Traceback" not in said
    assert fastcbow.load("run/checkpoint.safetensors").history


def test_killed_runs_end_with_the_same_bytes(tmp_path, austen):
    tally = survive_kills(austen, tmp_path, 5, ["--epochs", "25", "--vector-size", "16"])
    assert tally["kills"] == 5
    assert tally["runs with the same bytes"] == tally["finished runs"] > 0
    assert not list(tmp_path.rglob(".tmp*"))
