import signal
import threading

import numpy as np
import pytest

import fastcbow
from fastcbow.engine import engine, losses, sizes
from fastcbow.kernels.simd.matrix import Matrix, register_floats
from fastcbow.kernels.training.merging import merge_replicas
from fastcbow.training import rounds
from tests.samples import LOSSES, run_python, same_weights, topic_lines, topic_purity, write_lines, zipf_lines
from tests.test_options import rewrite
from tests.training.test_rounds import adasum

OPTIONS = {
    "preset": "classic",
    "vector_size": 8,
    "epochs": 2,
    "sample": 0.01,
    "workers": 3,
    "deterministic": True,
}
KINDS = [
    *({"loss": loss} for loss in LOSSES),
    {"preset": "quality"},
    {"preset": "fast"},
    {"architecture": "skipgram"},
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Long enough for five replicas."""
    return fastcbow.Corpus.encode(topic_lines(13_000), tmp_path_factory.mktemp("corpus"))


def outcome(model):
    arrays = [*model.network.matrices, model.vectors.vectors]
    return [a.tobytes() for a in arrays], [(e.loss, e.words, e.validation_loss) for e in model.history]


def pretend_cores(monkeypatch, cores):
    for module in ("training.rounds", "engine.engine", "options.run"):
        monkeypatch.setattr(f"fastcbow.{module}.usable_cores", lambda: cores)


def merged_in_place(start, trained):
    matrices = [Matrix(*start.shape) for _ in range(1 + len(trained))]
    merged, *copies = matrices
    for matrix, values in zip(matrices, [start, *trained], strict=True):
        matrix.values[:] = values
    merge_replicas(merged, [own.values for own in copies])
    assert all(own.values.tobytes() == merged.values.tobytes() for own in copies)
    return merged.values


@pytest.mark.parametrize(("size", "count"), [(8, 2), (8, 8), (500, 4)])
def test_merging_is_adasum(size, count):
    random = np.random.default_rng(size)
    start, shared = random.normal(size=(2, 20, size)).astype(np.float32)
    trained = (start + shared + random.normal(size=(count, 20, size))).astype(np.float32)
    np.testing.assert_allclose(merged_in_place(start, trained) - start, adasum(trained - start), atol=1e-4)


def test_merging_adds_orthogonal_steps_averages_equal_ones_and_passes_divergence_on():
    trained = np.zeros((7, 4, 8), np.float32)
    trained[:, 0] = np.eye(7, 8)
    trained[:, 1] = 2
    trained[6, 2, 0] = 3
    trained[3, 3, 5] = np.nan
    merged = merged_in_place(np.zeros((4, 8), np.float32), trained)
    assert merged[:3].tolist() == [[1] * 7 + [0], [2] * 8, [3] + [0] * 7]
    assert np.isnan(merged[3]).any()


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_neither_cores_nor_timing_change_a_bit(corpus, monkeypatch, kind):
    monkeypatch.setattr(losses, "_FLOATS_FOR_A_SHARD", 100)
    options = {**OPTIONS, **kind, "validation": corpus}
    pretend_cores(monkeypatch, 3)
    model = fastcbow.train(corpus, **options)
    assert topic_purity(model.vectors) > 0.95
    assert [record.words for record in model.history] == [len(corpus)] * 2
    assert model.history[-1].validation_loss == pytest.approx(model.loss(corpus))
    pretend_cores(monkeypatch, 1)
    monkeypatch.setattr(engine, "SLICE_SECONDS", 0)
    assert outcome(fastcbow.train(corpus, **options)) == outcome(model)


def test_workers_and_seed_decide_the_result_and_the_default_is_not_the_cores(corpus, monkeypatch):
    pretend_cores(monkeypatch, 2)
    four, *others = (
        fastcbow.train(corpus, **OPTIONS | more)
        for more in ({"workers": 4}, {"workers": None}, {"workers": 2}, {"workers": 4, "seed": 2})
    )
    assert [same_weights(four, other) for other in others] == [True, False, False]


def test_one_worker_or_a_tiny_corpus_trains_as_one_plain_worker(corpus):
    for source, workers in (corpus, 1), (topic_lines(100), 1024):
        plain = fastcbow.train(source, **OPTIONS | {"workers": 1, "deterministic": False})
        assert same_weights(fastcbow.train(source, **OPTIONS | {"workers": workers}), plain)


@pytest.mark.parametrize("during", ["_train", "_merge"])
def test_ctrl_c_and_resuming_end_with_the_same_bits(corpus, tmp_path, monkeypatch, during):
    options = {**OPTIONS, "preset": "quality", "validation": corpus}
    expected = fastcbow.train(corpus, **options)
    threads = threading.active_count()
    method = getattr(rounds.ReplicaTrainer, during)
    calls = iter(range(1, 10**6))
    stops = []

    def interrupted(*arguments):
        if next(calls) in (5, 50, 100):
            signal.raise_signal(signal.SIGINT)
        return method(*arguments)

    monkeypatch.setattr(rounds.ReplicaTrainer, during, interrupted)
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt) as caught:
            fastcbow.train(corpus, checkpoint=tmp_path, resume=True, **options)
        stops.append(caught.value.model)
        assert threading.active_count() <= threads
    assert same_weights(stops[-1], fastcbow.load(tmp_path / "checkpoint.safetensors"))
    assert outcome(fastcbow.train(corpus, checkpoint=tmp_path, resume=True, **options)) == outcome(expected)


def test_frozen_rows_stay_and_a_callbacks_change_reaches_all_replicas(corpus):
    first = fastcbow.train(corpus, **OPTIONS)
    row = first.vectors.key_to_index["a1"]

    def change(model, record):
        if record.epoch == len(first.history) + 1:
            assert model.input_weights[row].tobytes() == first.input_weights[row].tobytes()
            model.input_weights[row] = 0.25

    second = fastcbow.train(corpus, continue_from=first, frozen=["a1"], callbacks=change, **OPTIONS)
    assert (second.vectors["a1"] == 0.25).all()
    assert (second.vectors["a2"] != first.vectors["a2"]).all()


def test_divergence_is_reported(corpus):
    with pytest.raises(FloatingPointError, match="lower alpha"):
        fastcbow.train(corpus, alpha=1e6, **OPTIONS)


@pytest.mark.parametrize(
    ("first", "then", "message"),
    [
        ({}, {"workers": 2}, "workers was 3 and is 2"),
        ({}, {"deterministic": False}, "deterministic was True and is False"),
        ({"deterministic": False}, {}, "deterministic was False and is True"),
    ],
)
def test_resuming_another_way_is_refused(tmp_path, first, then, message):
    options = {**OPTIONS, "checkpoint": tmp_path, "resume": True}
    fastcbow.train(topic_lines(100), **options | first)
    with pytest.raises(ValueError, match=message):
        fastcbow.train(topic_lines(100), **options | then)


def test_an_older_checkpoint_was_not_deterministic(tmp_path):
    options = {**OPTIONS, "checkpoint": tmp_path, "resume": True, "deterministic": False}
    first = fastcbow.train(topic_lines(100), **options)
    rewrite(tmp_path / "checkpoint.safetensors", lambda header: header.pop("division"))
    with pytest.raises(ValueError, match="deterministic was False"):
        fastcbow.train(topic_lines(100), **options | {"deterministic": True})
    assert same_weights(fastcbow.train(topic_lines(100), **options), first)


def test_the_memory_check_counts_each_worker(corpus, monkeypatch):
    weights = 80 * 16 * 4  # of one matrix, with padding
    monkeypatch.setattr(sizes, "usable_memory", lambda: (3 + 2 * 2.5) * weights)
    with pytest.raises(MemoryError, match=r"3 deterministic workers .* lower workers to 2"):
        fastcbow.train(corpus, **OPTIONS)
    assert fastcbow.train(corpus, **OPTIONS | {"workers": 2}).history


def test_the_encoded_corpus_is_the_same_on_any_number_of_threads(tmp_path):
    text = write_lines(tmp_path / "text.txt", zipf_lines(40_000, 5000))
    text.write_text("".join(text.read_text().replace("w1", f"x{k}y") for k in range(30)))
    one, five = (fastcbow.Corpus.encode(text, tmp_path / str(n), workers=n, phrases=1) for n in (1, 5))
    assert one.tokens.tobytes() == five.tokens.tobytes()
    assert [part.tobytes() for part in one.lexicon] == [part.tobytes() for part in five.lexicon]


def test_the_threads_of_blas_do_not_change_the_exported_vectors():
    code = """
import numpy as np, threadpoolctl
from fastcbow.network import Network, export
from fastcbow.options import resolve
network = Network.untrained(resolve({"export": "joint"}), np.arange(3000, 0, -1))
for threads in 1, 2:
    with threadpoolctl.threadpool_limits(threads):
        print(hash(export.exported(network, []).tobytes()))
"""
    # OpenBLAS's code for AVX-512 would hide the difference.
    one, two = run_python(code, **{"OPENBLAS_CORETYPE": "Haswell"} if register_floats() == 16 else {}).split()
    assert one == two


@pytest.mark.parametrize(
    ("more", "message"), [({}, "needs replicas"), ({"replicas": 2, "workers": 2}, "leave out workers")]
)
def test_a_cluster_that_would_not_repeat_is_refused_before_connecting(corpus, monkeypatch, more, message):
    pytest.importorskip("distributed")
    monkeypatch.setattr("fastcbow.api._backend", None)
    with pytest.raises(ValueError, match=message):
        fastcbow.train(corpus, client="tcp://127.0.0.1:8786", deterministic=True, **more)
