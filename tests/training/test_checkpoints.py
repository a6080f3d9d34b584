import errno
import io
import os
import shutil
import signal
import types

import pytest

import fastcbow
from fastcbow.engine import engine
from fastcbow.system import files, storage
from fastcbow.training import checkpoints
from tests.samples import LOSSES, same_weights, topic_lines, write_lines

STATE = "checkpoint.safetensors"
LINES = topic_lines(1000)
OPTIONS = {"preset": "classic", "vector_size": 8, "epochs": 3, "workers": 1, "sample": 0.01}


def interrupt_at_launch(monkeypatch, number):
    """Ctrl-C arrives while that launch is running. Each launch trains one chunk."""
    launch = engine.Engine.launch
    launches = iter(range(1, 10**6))

    def interrupted(*arguments):
        launch(*arguments)
        if next(launches) % number == 0:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(engine, "SLICE_SECONDS", 0)
    monkeypatch.setattr(engine.Engine, "launch", interrupted)


@pytest.fixture
def stopped(tmp_path):
    """A corpus, and the folder of a run on it that stopped after one epoch."""
    corpus = write_lines(tmp_path / "corpus.txt", LINES)
    with pytest.raises(ZeroDivisionError):
        fastcbow.train(corpus, checkpoint=tmp_path / "run", callbacks=[lambda *_: 1 / 0], **OPTIONS)
    return corpus, tmp_path / "run"


@pytest.mark.parametrize("more", [*({"loss": loss} for loss in LOSSES), {"preset": "quality"}], ids=str)
def test_a_run_interrupted_again_and_again_ends_with_the_same_bits(tmp_path, monkeypatch, more):
    options = {**OPTIONS, **more, "validation": LINES[:20]}
    expected = fastcbow.train(LINES, **options)
    model = None
    stops = 0
    interrupt_at_launch(monkeypatch, 4)
    rows = iter(LINES)  # used up by the first run
    while model is None:
        try:
            model = fastcbow.train(rows, checkpoint=tmp_path, resume=True, **options)
        except KeyboardInterrupt:
            stops += 1
    assert stops >= 5
    assert same_weights(model, expected)
    assert model.vectors.vectors.tobytes() == expected.vectors.vectors.tobytes()
    for record, wanted in zip(model.history, expected.history, strict=True):
        assert (record.loss, record.words, record.validation_loss) == (
            wanted.loss,
            wanted.words,
            wanted.validation_loss,
        )


def test_ctrl_c_leaves_the_model_within_reach_and_no_handler_behind(monkeypatch):
    before = signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)
    interrupt_at_launch(monkeypatch, 30)  # an epoch has 26 chunks
    with pytest.raises(KeyboardInterrupt) as caught:
        fastcbow.train(LINES, **OPTIONS)
    assert len(caught.value.model.history) == 1
    assert caught.value.model.fill("a1 __")
    assert before == (signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM))


def test_a_finished_run_resumes_to_its_result_and_its_checkpoint_is_a_model(tmp_path):
    first, again = (fastcbow.train(LINES, checkpoint=tmp_path, resume=True, **OPTIONS) for _ in range(2))
    assert first.history == again.history
    assert same_weights(first, again)
    assert same_weights(first, fastcbow.load(tmp_path / STATE))


@pytest.mark.parametrize("kind", [RuntimeError, StopIteration, SystemExit])
def test_a_callback_that_raises_loses_nothing(tmp_path, kind):
    def fail(_, record):
        if record.epoch == 2:
            raise kind

    with pytest.raises(kind) as caught:
        fastcbow.train(LINES, checkpoint=tmp_path, callbacks=fail, **OPTIONS)
    assert len(caught.value.model.history) == 2
    assert same_weights(caught.value.model, fastcbow.load(tmp_path / STATE))
    resumed = fastcbow.train(LINES, checkpoint=tmp_path, resume=True, **OPTIONS)
    assert same_weights(resumed, fastcbow.train(LINES, **OPTIONS))


def test_a_run_that_a_callback_ended_stays_ended(tmp_path):
    options = {**OPTIONS, "checkpoint": tmp_path, "resume": True}
    first = fastcbow.train(LINES, callbacks=lambda _, record: record.epoch == 1, **options)
    again = fastcbow.train(LINES, **options)
    assert len(again.history) == 1
    assert same_weights(first, again)


def test_a_second_ctrl_c_does_not_cut_the_save_short(tmp_path, monkeypatch):
    save = checkpoints.Checkpoints.save

    def disturbed(*arguments):
        signal.raise_signal(signal.SIGINT)
        save(*arguments)

    monkeypatch.setattr(checkpoints.Checkpoints, "save", disturbed)
    interrupt_at_launch(monkeypatch, 4)
    with pytest.raises(KeyboardInterrupt) as caught:
        fastcbow.train(LINES, checkpoint=tmp_path, **OPTIONS)
    assert same_weights(caught.value.model, fastcbow.load(tmp_path / STATE))


def test_saves_take_at_most_a_fifth_of_the_time(tmp_path, monkeypatch):
    """On a clock by which a launch takes 1 s and a save 5 s."""
    events = []
    launch = engine.Engine.launch
    clock = types.SimpleNamespace(monotonic=lambda: sum(events), perf_counter=float)
    monkeypatch.setattr("fastcbow.training.supervision.time", clock)
    monkeypatch.setattr(engine, "SLICE_SECONDS", 0)
    monkeypatch.setattr(engine.Engine, "launch", lambda *arguments: (launch(*arguments), events.append(1)))
    monkeypatch.setattr(checkpoints.Checkpoints, "save", lambda *_: events.append(5))
    fastcbow.train(LINES, checkpoint=tmp_path, checkpoint_every=0, **OPTIONS)
    assert events[:23] == [1, 5, *[1] * 20, 5]


def test_the_number_of_workers_may_change(tmp_path, monkeypatch):
    lines = LINES * 10
    options = {**OPTIONS, "checkpoint": tmp_path, "resume": True}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at_launch(patch, 30)
        fastcbow.train(lines, **options)
    assert [record.words for record in fastcbow.train(lines, **options | {"workers": 3}).history] == [
        120_000
    ] * 3


def test_the_corpus_may_move(stopped):
    corpus, folder = stopped
    (elsewhere := corpus.parent / "elsewhere").mkdir()
    model = fastcbow.train(shutil.move(corpus, elsewhere), checkpoint=folder, resume=True, **OPTIONS)
    assert same_weights(model, fastcbow.train(LINES, **OPTIONS))


def refused(source, folder, message, **changes):
    before = (folder / STATE).read_bytes()
    with pytest.raises((ValueError, OSError), match=message):
        fastcbow.train(source, **{**OPTIONS, "checkpoint": folder, "resume": True, **changes})
    assert (folder / STATE).read_bytes() == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"epochs": 9}, "epochs was 3 and is 9"),
        ({"window": 2}, r"window was \(5, 5\) and is \(2, 2\)"),
        ({"tokenizer": "whitespace"}, "tokenizer was 'words'"),
        ({"resume": False}, "has a checkpoint already"),
    ],
)
def test_changed_options_are_refused(stopped, changes, message):
    refused(*stopped, message, **changes)


def test_changed_sources_are_refused(stopped, tmp_path):
    corpus, folder = stopped
    text = corpus.read_text()
    other = write_lines(tmp_path / "other.txt", LINES)
    refused([corpus, other], folder, r"other\.txt was added")
    refused(other, folder, r"other\.txt stands in place of corpus\.txt")
    refused(fastcbow.Corpus.encode(LINES[1:], tmp_path / "encoded"), folder, "corpus is another one")
    swapped = [*LINES[:-2], LINES[-1], LINES[-2]]
    refused(fastcbow.Corpus.encode(swapped, tmp_path / "swapped"), folder, "corpus is another one")
    corpus.write_text(text + "more")
    refused(corpus, folder, rf"corpus\.txt had {len(text)} bytes")
    corpus.write_text(text[:-3] + "zz\n")
    refused(corpus, folder, r"text of corpus\.txt has changed")


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-100], lambda b: b[:-900] + b"junk" + b[-896:], lambda b: b""]
)
def test_a_damaged_checkpoint_is_refused(stopped, damage):
    path = stopped[1] / STATE
    path.write_bytes(damage(path.read_bytes()))
    refused(*stopped, "damaged")


def test_a_newer_checkpoint_is_refused(stopped, monkeypatch):
    monkeypatch.setitem(storage.VERSIONS, "checkpoint", 0)
    refused(*stopped, "upgrade")


def test_a_folder_in_use_is_refused(stopped):
    with files.locked(stopped[1] / "lock"):
        refused(*stopped, "in use")


def test_a_failed_save_keeps_the_last_checkpoint_and_the_run(stopped, monkeypatch):
    def fill_the_disk(_):
        raise OSError(28, "No space left on device")

    corpus, folder = stopped
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    monkeypatch.setattr("os.fsync", fill_the_disk)
    with pytest.warns(UserWarning, match="No space left.*still good"):
        model = fastcbow.train(corpus, checkpoint=folder, resume=True, checkpoint_every=0, **OPTIONS)
    assert len(model.history) == 3
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == before


@pytest.mark.parametrize("keeps_times", [False, True])
def test_an_edit_that_keeps_the_size_is_noticed_anywhere(tmp_path, keeps_times):
    corpus = write_lines(tmp_path / "corpus.txt", LINES * 20)
    folder = tmp_path / "run"
    fastcbow.train(corpus, checkpoint=folder, **OPTIONS)
    text = bytearray(corpus.read_bytes())
    before = corpus.stat()
    at = text.index(b" ", len(text) * 17 // 32) + 1  # between two samples of the fingerprint
    text[at] = ord("b" if text[at] == ord("a") else "a")
    corpus.write_bytes(text)
    if keeps_times:
        os.utime(corpus, ns=(before.st_atime_ns, before.st_mtime_ns))
    refused(corpus, folder, "not the one that the run began with")

    (folder / STATE).unlink()  # as if it was killed before its first save
    again = fastcbow.train(corpus, checkpoint=folder, resume=True, **OPTIONS)
    assert same_weights(again, fastcbow.train(corpus, **OPTIONS))


def test_files_that_nothing_wrote_to_are_not_read_again(stopped, monkeypatch):
    monkeypatch.delattr("fastcbow.training.backend.Backend.encode")
    assert len(fastcbow.train(stopped[0], checkpoint=stopped[1], resume=True, **OPTIONS).history) == 3


@pytest.mark.parametrize("phrases", [0, 1])
@pytest.mark.parametrize("kind", ["standard input", "generator"])
def test_a_stream_must_bring_the_same_text(tmp_path, monkeypatch, kind, phrases):
    def stream(lines):
        texts = [" ".join(line) + "\n" for line in lines + [["new", "york"]] * 20]
        monkeypatch.setattr(
            "sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO("".join(texts).encode())))
        )
        return "-" if kind == "standard input" else iter(texts)

    options = {**OPTIONS, "checkpoint": tmp_path, "resume": True, "phrases": phrases}
    first = fastcbow.train(stream(LINES), **options)
    assert same_weights(fastcbow.train(stream(LINES), **options), first)
    refused(
        stream([*LINES[:-2], LINES[-1], LINES[-2]]), tmp_path, "give .*corpus as the corpus", phrases=phrases
    )
    assert same_weights(fastcbow.train(tmp_path / "corpus", **options), first)


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_serves(tmp_path, monkeypatch, caplog, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    model = fastcbow.train(LINES, checkpoint=tmp_path, **OPTIONS)
    assert same_weights(model, fastcbow.load(tmp_path / STATE))
    assert "has no locks" in caplog.text
