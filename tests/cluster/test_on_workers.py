import gc
import gzip
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import dask
import distributed
import numpy as np
import psutil
import pytest
from click.testing import CliRunner

import fastcbow
from fastcbow.cli import main
from fastcbow.cluster import backend, checks, replica
from fastcbow.cluster.workers import Workers
from tests.samples import LOSSES, same_weights, topic_lines, topic_purity, write_lines, zipf_lines

SMALL = {"preset": "classic", "vector_size": 16, "sample": 0, "epochs": 2, "progress": False}
TIMEOUT = "distributed.comm.timeouts.connect"


def leftovers(client):
    def on_worker(dask_worker):
        from fastcbow.cluster.replica import _states

        return len(dask_worker.state.tasks) + len(_states)

    for _ in range(200):  # Dask frees results a moment after the client has let go
        if not (left := sum(client.run(on_worker).values())):
            break
        time.sleep(0.05)
    return left + client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


def in_round(monkeypatch, number, action):
    """Act once the tasks of this round have been handed out."""
    submit = Workers.submit
    merges = []

    def spy(self, address, task, *futures):
        future = submit(self, address, task, *futures)
        if future.key[0].startswith("fastcbow-merge") and task.args[1:] == (number, 1) and not merges:
            merges.append(address)
            action(address)
        return future

    monkeypatch.setattr(Workers, "submit", spy)
    return merges


def interrupt(*_):
    raise KeyboardInterrupt


def assert_encoded_alike(source, client, folder, **reading):
    fastcbow.train(
        source, client=client, replicas=7, round_tokens=10**6, checkpoint=folder / "run", **reading, **SMALL
    )
    theirs = fastcbow.Corpus.open(folder / "run" / "corpus")
    ours = fastcbow.Corpus.encode(source, folder / "local", **reading)
    assert theirs.tokens.tobytes() == ours.tokens.tobytes()
    assert [part.tobytes() for part in theirs.lexicon] == [part.tobytes() for part in ours.lexicon]
    assert theirs.sources == ours.sources


@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize(
    "reading",
    [{}, {"encoding": "utf-16"}, {"tokenizer": lambda line: line.split("w")}],
    ids=["plain", "utf-16", "function"],
)
def test_workers_encode_what_one_machine_does(client, tmp_path, reading):
    ends = ["\n", "\r\n", "\r", " é\n\n", " " + "x" * 2000 + "\n"] if not reading else ["\n", "\r\n"]
    text = "".join(" ".join(line) + ends[k % len(ends)] for k, line in enumerate(zipf_lines(9000, 3000)))
    encoding = reading.get("encoding", "utf-8-sig")
    texts = tmp_path / "texts"
    texts.mkdir()
    (texts / "a.txt").write_bytes(text.encode(encoding))
    (texts / "b.txt").touch()
    (texts / "c.gz").write_bytes(gzip.compress(text[::-1].encode(encoding)))
    (texts / "d.txt").write_bytes(("one long line " * 9000).encode(encoding))
    assert_encoded_alike(texts, client, tmp_path, **reading)


def test_workers_group_events_as_one_machine_does(client, tmp_path):
    (sales := tmp_path / "sales").mkdir()
    for part in range(2):
        rows = (f"{k % 50},item {k * part % 7},{k % 11}" for k in range(500))
        (sales / f"{part}.csv").write_text("\n".join(["user,item,time", *rows]))
    assert_encoded_alike(sales, client, tmp_path, field="item", group_by="user", order_by="time")


@pytest.mark.parametrize(
    "options",
    [*({"loss": loss} for loss in LOSSES), {"preset": "quality"}, {"architecture": "skipgram"}],
    ids=str,
)
def test_every_loss_and_preset_learns(client, topics, options):
    seen = []
    watch = {"validation": topics, "callbacks": lambda model, _: seen.append(model.input_weights.copy())}
    model = fastcbow.train(topics, client=client, **watch, **SMALL | options)
    assert topic_purity(model.vectors) > 0.95
    assert [record.words for record in model.history] == [48_000] * 2
    assert model.history[-1].validation_loss == pytest.approx(model.loss(topics))
    assert np.array_equal(seen[1], model.input_weights)
    assert not np.array_equal(seen[0], seen[1])
    assert leftovers(client) == 0


def test_frozen_rows_keep_their_bits(client, topics, tmp_path):
    first = fastcbow.train(topics, **SMALL)
    fastcbow.Corpus.encode(topics, tmp_path / "encoded")
    second = fastcbow.train(tmp_path / "encoded", client=client, continue_from=first, frozen=["a1"], **SMALL)
    assert second.vectors["a1"].tobytes() == first.vectors["a1"].tobytes()
    assert second.vectors["a2"].tobytes() != first.vectors["a2"].tobytes()


def test_a_small_update_teaches_a_new_word_as_much_as_on_one_machine(client, topics, tmp_path):
    first = fastcbow.train(topics, **SMALL)
    lines = [["fresh" if word == "a1" else word for word in line] for line in topic_lines(200)]
    update = write_lines(tmp_path / "update.txt", lines)
    on_cluster = fastcbow.train(update, continue_from=first, client=client, replicas=1).vectors["fresh"]
    here = fastcbow.train(update, continue_from=first, workers=1).vectors["fresh"]
    assert np.linalg.norm(on_cluster - here) < 0.5 * np.linalg.norm(here)


def test_replicas_may_have_several_threads(client, topics):
    model = fastcbow.train(topics, client=client, workers=2, **SMALL)
    assert topic_purity(model.vectors) > 0.95
    assert [record.words for record in model.history] == [48_000] * 2


def test_tasks_may_outlast_the_wait_between_looks_at_the_cluster(client, topics, monkeypatch):
    whole = fastcbow.train(topics, client=client, **SMALL)
    monkeypatch.setattr("fastcbow.cluster.workers._POLL_SECONDS", 0.0005)
    assert same_weights(fastcbow.train(topics, client=client, **SMALL), whole)


@pytest.mark.parametrize("wrong_id", [3, 2**31])
def test_damaged_tokens_are_refused(client, topics, tmp_path, wrong_id):
    fastcbow.Corpus.encode(topics, tmp_path / "encoded")
    (path,) = tmp_path.glob("encoded/tokens-*")
    path.write_bytes(path.read_bytes()[:-4] + wrong_id.to_bytes(4, "little"))
    with pytest.raises(ValueError, match="damaged"):
        fastcbow.train(tmp_path / "encoded", client=client, **SMALL)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_client_resumes_and_leaves_nothing(client, topics, tmp_path):
    run = {"checkpoint": str(tmp_path / "run"), "checkpoint_every": 0, "resume": True, **SMALL}
    program = (
        f"import fastcbow, os; fastcbow.train({str(topics)!r}, client={client.scheduler.address!r}, "
        f"callbacks=lambda *_: os.kill(os.getpid(), 9), **{run!r})"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == -signal.SIGKILL
    assert leftovers(client) == 0
    resumed = fastcbow.train(topics, client=client, **run)
    assert same_weights(resumed, fastcbow.train(topics, client=client, **SMALL))
    assert not list(tmp_path.glob("run/fastcbow-*"))


def test_an_interrupted_job_leaves_nothing_and_resumes_anywhere(client, topics, tmp_path, monkeypatch):
    whole = fastcbow.train(topics, client=client, **SMALL)
    run = {"checkpoint": tmp_path / "run", "resume": True, **SMALL}
    in_round(monkeypatch, 3, interrupt)
    with pytest.raises(KeyboardInterrupt):
        fastcbow.train(topics, client=client, **run)
    assert leftovers(client) == 0
    assert not list(tmp_path.glob("run/fastcbow-*"))
    assert same_weights(fastcbow.train(topics, client=client, **run), whole)

    for first, second in [(client, None), (None, client)]:
        run["checkpoint"] = tmp_path / f"moved-{first is None}"
        with pytest.raises(KeyboardInterrupt):
            fastcbow.train(topics, client=first, callbacks=interrupt, **run)
        assert [e.words for e in fastcbow.train(topics, client=second, **run).history] == [48_000] * 2


def test_failed_tasks_leave_no_weights_on_the_workers(client, topics, monkeypatch):
    submit = Workers.submit

    def without_working_folder(self, address, task, *futures):
        if getattr(task, "func", None) is replica.train:
            shutil.rmtree(self.folder, ignore_errors=True)
        return submit(self, address, task, *futures)

    monkeypatch.setattr(Workers, "submit", without_working_folder)
    client.run(gc.disable)
    try:
        with pytest.raises(OSError, match="fastcbow-cluster"):
            fastcbow.train(topics, client=client, **SMALL)
        assert leftovers(client) == 0
    finally:
        client.run(gc.enable)


def test_tasks_and_files_do_not_pile_up(client, topics, tmp_path):
    files = []
    tasks = []

    def count(*_):
        files.append(len(list(tmp_path.glob("fastcbow-*/patch-*"))))
        tasks.append(client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))

    fastcbow.train(topics, client=client, scratch=tmp_path, callbacks=count, **SMALL | {"epochs": 6})
    assert 0 < max(files) <= 14
    assert max(tasks) <= 14


def test_a_workers_memory_does_not_hold_the_corpus(client, tmp_path):
    line = b"a b c d " * 64 + b"\n"
    text = tmp_path / "long.txt"
    options = {**SMALL, "client": client, "replicas": 1, "epochs": 1, "sample": 1e-5}
    text.write_bytes(line * 10_000)
    fastcbow.train(text, **options)  # compiles
    text.write_bytes(line * 250_000)  # 257 MB of tokens
    processes = list(map(psutil.Process, client.run(os.getpid).values()))
    done = threading.Event()
    sizes = [sum(process.memory_info().rss for process in processes)]

    def watch():
        while not done.wait(0.01):
            sizes.append(sum(process.memory_info().rss for process in processes))

    threading.Thread(target=watch).start()
    try:
        fastcbow.train(text, checkpoint=tmp_path / "run", **options)
        model = fastcbow.train(tmp_path / "run" / "corpus", round_tokens=10**9, **options)
    finally:
        done.set()
        shutil.rmtree(tmp_path)
    assert model.history[0].words == 64_000_000
    assert max(sizes) - sizes[0] < 150e6


def test_the_command_reports_each_round(client, topics, tmp_path):
    flags = ["--scheduler", client.scheduler.address, "--report", tmp_path / "run.json", "--vector-size", 16]
    result = CliRunner().invoke(main, list(map(str, ["train", topics, *flags, "--epochs", 1])))
    assert result.exit_code == 0, result.output
    rounds = json.loads((tmp_path / "run.json").read_text())["cluster"]["rounds"]
    assert len(rounds) == 4
    assert all(0 < r["bytes_merged"] <= 160 * 24 and 0 < r["merging_share"] < 1 for r in rounds)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that differs between processes")
def test_storage_that_a_worker_cannot_see_is_named(client, topics, monkeypatch):
    monkeypatch.chdir(topics.parent)
    with pytest.raises(OSError, match=r"the worker .* cannot read .*topics\.txt"):
        fastcbow.train(Path("/proc/self/cwd/topics.txt"), client=client)
    with pytest.raises(OSError, match=r"the worker .* set scratch or checkpoint"):
        fastcbow.train(topics, client=client, scratch="/proc/self/cwd/scratch")


def test_bad_input_is_refused(client, topics, monkeypatch):
    with pytest.raises(TypeError, match="did you mean 'client'"):
        fastcbow.train(topics, clinet=client)
    with pytest.raises(ValueError, match="round_tokens is for training on a cluster"):
        fastcbow.train(topics, round_tokens=5)
    with pytest.raises(ValueError, match=r"Corpus\.encode"):
        fastcbow.train(["a line"], client=client)
    monkeypatch.setattr(checks, "BUILD", f"fastcbow {fastcbow.__version__} (source 00000000)")
    with pytest.raises(ImportError, match=r"the worker .* install the same version"):
        fastcbow.train(topics, client=client)


def test_messages_leave_out_a_urls_secrets(client):
    with socket.create_server(("127.0.0.1", 0)) as server:
        place = f"127.0.0.1:{server.getsockname()[1]}/a.txt"
    client.run(lambda: __import__("os").environ.update(no_proxy="127.0.0.1"))
    with pytest.raises(OSError, match=f"the worker .* cannot read http://{place}") as caught:
        fastcbow.train(f"http://me:secret@{place}?signature=secret", client=client)
    assert "secret" not in str(caught.value)
    assert str(caught.value).count("cannot read") == 1


def test_an_unreachable_scheduler(topics):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
    with (
        dask.config.set({TIMEOUT: "0.3s"}),
        pytest.raises(ConnectionError, match="no Dask scheduler answered"),
    ):
        fastcbow.train(topics, client=address)


def test_no_workers_and_then_no_scheduler(start_cluster, client, topics, tmp_path, monkeypatch):
    whole = fastcbow.train(topics, client=client, **SMALL)
    run = {"checkpoint": tmp_path / "run", "checkpoint_every": 0, "resume": True, "replicas": 2, **SMALL}
    with start_cluster(0) as cluster:
        with dask.config.set({TIMEOUT: "1s"}):
            doomed = distributed.Client(cluster, set_as_default=False)
        with doomed:
            with dask.config.set({TIMEOUT: "0.3s"}), pytest.raises(TimeoutError, match="no workers"):
                fastcbow.train(topics, client=doomed)
            cluster.scale(1)
            in_round(monkeypatch, 3, lambda _: cluster.sync(cluster.scheduler.close))
            with pytest.raises(ConnectionError, match="--resume"):
                fastcbow.train(topics, client=doomed, **run)
        with dask.config.set({TIMEOUT: "0.3s"}):  # closing calls the scheduler until this runs out
            cluster.close()
    assert same_weights(fastcbow.train(topics, client=client, **run), whole)


def test_ranges_of_a_file_on_s3(client, topics, tmp_path, monkeypatch):
    boto3 = pytest.importorskip("boto3")
    moto = pytest.importorskip("moto.server")
    server = moto.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        variables = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
            "AWS_ACCESS_KEY_ID": "made-up",
            "AWS_SECRET_ACCESS_KEY": "made-up",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "127.0.0.1",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        client.run(lambda: __import__("os").environ.update(variables))
        s3 = boto3.client("s3")
        s3.create_bucket(Bucket="texts")
        s3.put_object(Bucket="texts", Key="topics.txt", Body=topics.read_bytes())
        assert_encoded_alike("s3://texts/topics.txt", client, tmp_path)
        with pytest.raises(OSError, match=r"cannot read s3://texts/absent\.txt"):
            fastcbow.train("s3://texts/absent.txt", client=client)
    finally:
        server.stop()


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_worker_changes_nothing(client, topics, monkeypatch):
    options = {**SMALL, "epochs": 4, "replicas": 2}
    whole = fastcbow.train(topics, client=client, **options)
    pids = client.run(os.getpid)
    killed = in_round(monkeypatch, 7, lambda address: os.kill(pids[address], signal.SIGKILL))
    assert same_weights(fastcbow.train(topics, client=client, **options), whole)
    assert killed[0] not in client.nthreads()
    client.wait_for_workers(2, timeout=120)
    assert leftovers(client) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("deaths_allowed", [3, 0], ids=["stranded", "blamed"])
def test_a_job_outlives_all_its_workers(client, topics, monkeypatch, deaths_allowed):
    """Allowing no deaths stands for a cluster with more workers than Dask allows a task to outlive."""
    options = {**SMALL, "replicas": 2}
    whole = fastcbow.train(topics, client=client, **options)
    pids = client.run(os.getpid)
    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", deaths_allowed)

    def signal_all(number):
        for pid in pids.values():
            os.kill(pid, number)

    def kill_with_tasks_in_hand(_):
        signal_all(signal.SIGSTOP)
        time.sleep(0.3)
        signal_all(signal.SIGKILL)

    in_round(monkeypatch, 3, kill_with_tasks_in_hand)
    assert same_weights(fastcbow.train(topics, client=client, **options), whole)
    client.wait_for_workers(2, timeout=120)
    assert not pids.keys() & client.nthreads().keys()
    assert leftovers(client) == 0


def test_a_deterministic_run_has_one_thread_for_each_replica_and_keeps_to_them(
    client, topics, tmp_path, monkeypatch
):
    threads = []

    def noted_plan(**fields):
        threads.append(fields["threads"])
        return replica.JobPlan(**fields)

    monkeypatch.setattr(backend, "JobPlan", noted_plan)
    options = {"client": client, "replicas": 3, "deterministic": True, **SMALL}
    resumable = {"checkpoint": tmp_path / "run", "resume": True, **options}
    with pytest.raises(KeyboardInterrupt):
        fastcbow.train(topics, callbacks=interrupt, **resumable)
    with pytest.raises(ValueError, match="replicas was 3 and is 2"):
        fastcbow.train(topics, **resumable | {"replicas": 2})
    assert same_weights(fastcbow.train(topics, **resumable), fastcbow.train(topics, **options))
    assert threads == [1, 1, 1]
