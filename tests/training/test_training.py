import logging
import lzma

import numpy as np
import pytest

import fastcbow
from fastcbow.engine import engine, sizes
from fastcbow.options import Options, Reading
from fastcbow.system import machine, progress
from fastcbow.training.position import RunPosition
from tests.samples import LOSSES, run_python, same_weights, topic_lines, topic_purity, zipf_lines

LINES = topic_lines(1500)


def test_the_textbook_example():
    model = fastcbow.train(
        ["To be or not to be, that is a question."],
        loss="softmax",
        window=(1, 0),
        min_count=1,
        sample=0,
        epochs=500,
        alpha=0.2,
    )
    assert model.vocabulary.words == ["to", "be", "or", "not", "that", "is", "a", "question"]
    assert np.array_equal([model.vocabulary.one_hot(word) for word in model.vocabulary], np.eye(8))
    word, probability = model.fill("to ____")[0]
    assert word == "be"
    assert probability > 0.9
    assert (model.input_weights.shape, model.output_weights.shape) == ((8, 100), (100, 8))


@pytest.mark.parametrize("loss", LOSSES)
def test_each_loss_learns_topics(loss):
    model = fastcbow.train(LINES, preset="classic", loss=loss, vector_size=16, sample=0)
    assert topic_purity(model.vectors) == 1
    assert model.history[-1].loss < model.history[0].loss


@pytest.mark.parametrize("workers", [1, 2, 7, -1])
def test_each_position_trains_once_an_epoch(workers):
    lines = [[f"w{k % 50}" for k in range(300_000)], ["alone"], ["w1", "rare", "w2"]]
    model = fastcbow.train(
        lines,
        preset="classic",
        workers=workers,
        vector_size=8,
        sample=0,
        epochs=2,
        alpha=1e-12,
        negative=1,
        ns_exponent=0,
    )
    assert [record.words for record in model.history] == [300_002] * 2
    # Untrained, each decision costs log 2, and one negative in 50 is the target and is skipped.
    assert [record.loss for record in model.history] == pytest.approx(
        [np.log(2) * (2 - 1 / 50)] * 2, rel=1e-3
    )


@pytest.mark.parametrize("workers", [2, 8, 64])
def test_many_workers_learn_as_well(workers):
    lines = topic_lines(12_000) * (1 + workers // 4)
    one, many = (
        fastcbow.train(lines, preset="classic", vector_size=16, sample=0, epochs=2, workers=w)
        for w in (1, workers)
    )
    assert topic_purity(many.vectors) == 1
    assert many.loss(LINES) < one.loss(LINES) * 1.05


def test_the_same_seed_gives_the_same_bits_in_any_process(austen):
    code = (
        "import fastcbow, hashlib, sys;"
        "model = fastcbow.train(sys.argv[1], workers=1, epochs=1, seed=int(sys.argv[2]));"
        "print(hashlib.sha256(model.input_weights.tobytes()).hexdigest())"
    )
    first, again, other = (
        run_python(code, austen, seed, PYTHONHASHSEED=h) for seed, h in [(1, "1"), (1, "2"), (2, "1")]
    )
    assert first == again != other


@pytest.mark.parametrize("loss", LOSSES)
def test_bits_do_not_depend_on_how_an_epoch_is_sliced(loss, monkeypatch):
    whole = fastcbow.train(LINES, preset="classic", loss=loss, vector_size=16, workers=1)
    monkeypatch.setattr(engine, "SLICE_SECONDS", 0)
    sliced = fastcbow.train(LINES, preset="classic", loss=loss, vector_size=16, workers=1)
    assert same_weights(whole, sliced)
    assert [record.loss for record in whole.history] == [record.loss for record in sliced.history]


def test_the_rate_falls_linearly_over_the_whole_run():
    position = RunPosition(Options(alpha=0.9, min_alpha=0.1, epochs=2), 1, np.zeros(4, bool))
    rates = []
    for _ in range(2):
        for chunks in np.split(position.remaining(), 2):
            rates += position.alphas(2)[:2].tolist()
            position.advance(chunks, 0)
        position.next_epoch()
    assert rates == pytest.approx(np.linspace(0.9, 0.2, 8))


def test_softmax_predicts_an_unseen_novel_best(austen):
    # A tenth of the README's run, with a small vocabulary, to stay quick.
    lines = lzma.decompress(austen.read_bytes()).decode().splitlines()
    seen = lines[:3000]
    unseen = lines[-150:]
    options = {"preset": "classic", "sample": 0, "max_final_vocab": 500, "epochs": 3}
    models = {loss: fastcbow.train(seen, loss=loss, **options) for loss in LOSSES}
    perplexity = {loss: model.perplexity(unseen) for loss, model in models.items()}
    counts = models["softmax"].vocabulary.counts
    assert perplexity["softmax"] < min(perplexity["negative"], perplexity["hierarchical"])
    assert perplexity["softmax"] < np.exp(-np.average(np.log(counts / counts.sum()), weights=counts))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("alpha", [30, 1e9])
def test_divergence_points_to_alpha(loss, alpha):
    with pytest.raises(FloatingPointError, match="lower alpha"):
        fastcbow.train(LINES, preset="classic", loss=loss, alpha=alpha, sample=0, vector_size=16)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "empty"),
        (["", "?!"], "empty"),
        (["a b c a"], "no word occurs at least min_count=5 times: the corpus has 4 tokens, 3 distinct"),
        (["a a a a a"], "only one word"),
        (["a", "b"] * 5 + ["a rare"], "a single item in each row"),
        (
            [f"{word} rare{k}" for k, word in enumerate("ab" * 5)],
            "no line .* two words .*10 such words on 10 lines",
        ),
    ],
)
def test_a_corpus_with_nothing_to_learn(source, message):
    with pytest.raises(ValueError, match=message):
        fastcbow.train(source)


@pytest.mark.parametrize(
    "option",
    [
        {"vector_size": 0},
        {"vector_size": 10.5},
        {"vector_size": True},
        {"vector_size": 10**6},
        {"window": 0},
        {"window": (1, 2, 3)},
        {"window": (-1, 2)},
        {"alpha": float("nan")},
        {"alpha": 0},
        {"sample": -1},
        {"min_alpha": 1},
        {"epochs": 0},
        {"workers": 0},
        {"negative": 0},
        {"loss": "sofmax"},
        {"seed": -1},
        {"encoding": "utf-9"},
        {"encoding": "hex"},
        {"errors": "skip"},
        {"tokenizer": "spaces"},
        {"shrink_windows": "no"},
        {"resume": True},
        {"patience": 2},
        {"callbacks": [1]},
    ],
    ids=str,
)
def test_options_out_of_range_are_refused_before_the_source_is_touched(option):
    source = iter(LINES)
    with pytest.raises(ValueError, match=next(iter(option))):
        fastcbow.train(source, **option)
    assert next(source) == LINES[0]


@pytest.mark.parametrize(
    ("wrong", "right"), [("vectorsize", "vector_size"), ("dim", "vector_size"), ("epoch", "epochs")]
)
def test_a_misspelt_option_suggests_the_right_one(wrong, right):
    with pytest.raises(TypeError, match=f"did you mean '{right}'"):
        fastcbow.train(LINES, **{wrong: 5})


def test_a_model_too_large_for_memory(monkeypatch):
    monkeypatch.setattr(sizes, "usable_memory", lambda: 1e6)
    with pytest.raises(MemoryError, match=r"80 words of size 4,000 .* vector_size"):
        fastcbow.train(LINES, preset="classic", vector_size=4000)


def test_a_softmax_that_would_take_days_says_so():
    with pytest.raises(UserWarning, match=r"roughly .* days"):
        fastcbow.train(zipf_lines(50_000, 5000), loss="softmax", epochs=10**6)


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "50000 100000", "memory.max": "1000"}),
        (
            "3:cpu,cpuacct:/\n2:memory:/",
            {
                "cpu/cpu.cfs_quota_us": "9",
                "cpu/cpu.cfs_period_us": "10",
                "memory/memory.limit_in_bytes": "1000",
            },
        ),
    ],
)
def test_cgroup_limits_count(tmp_path, monkeypatch, membership, files):
    for name, content in {"self": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "self")
    assert (Reading().threads, machine.usable_memory()) == (1, 1000)


def test_progress_is_a_bar_a_log_line_or_nothing(capsys, caplog, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    caplog.set_level(logging.INFO, "fastcbow")
    fastcbow.train(LINES, preset="classic", vector_size=8, progress=False)
    assert (capsys.readouterr(), caplog.text) == (("", ""), "")
    fastcbow.train(LINES, preset="classic", vector_size=8)
    assert capsys.readouterr() == ("", "")
    assert all(part in caplog.text for part in ("Reading", "left", "words/s", "epoch 5/5, loss"))
    fastcbow.train(LINES, preset="classic", vector_size=8, progress=True)
    shown = capsys.readouterr().err
    assert all(part in shown for part in ("Reading", "Training: 100%", "left", "words/s", "loss"))
