"""A short job that uses every dependency. .ci/run starts it where they have their lowest versions."""

import contextlib
import functools
import http.server
import json
import lzma
import os
import subprocess
import tempfile
import threading
from pathlib import Path

import distributed
import gensim
import numpy as np
import pyarrow.parquet
import sklearn.base

import fastcbow
from fastcbow.gensim import Word2Vec, patch
from fastcbow.sklearn import DocumentVectorizer
from tests.samples import PROGRAM, environment, same_weights, topic_lines, topic_purity, write_lines

LINES = topic_lines(4000)
GENSIM_OPTIONS = {"vector_size": 16, "sample": 0, "epochs": 3}
OPTIONS = {"preset": "classic", **GENSIM_OPTIONS}


def command(arguments):
    return subprocess.run(
        [*PROGRAM, *arguments.split()], env=environment(), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def the_command():
    job = "train text.xz --vector-size 16 --sample 0 --checkpoint run --resume --progress"
    command(f"{job} -o v.txt.zst --model m")
    command(f"{job} -o v.bin")
    model = fastcbow.load("m")
    assert topic_purity(model.vectors) == 1
    for name in ("v.txt.zst", "v.bin"):
        assert np.array_equal(fastcbow.Vectors.load(name).vectors, model.vectors.vectors)
    assert json.loads(command("similar v.bin a1 --json"))[0]["word"].startswith("a")
    assert "--vector-size" in command("train --help")
    model.vectors.plot(["a1", "b1"], "map.png")
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


def other_sources():
    texts = [" ".join(line) for line in LINES]
    Path("a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), "a.parquet")
    sources = ["a.jsonl", "a.parquet"]
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        sources.append(f"http://127.0.0.1:{server.server_port}/text.xz?a=b")
        train = functools.partial(fastcbow.train, workers=1, **OPTIONS)
        expected = train(LINES)
        for number, source in enumerate(sources):
            assert same_weights(train(source, checkpoint=f"run{number}"), expected)
        server.shutdown()


def the_quality_preset():
    vectors = fastcbow.train(LINES, preset="quality", **GENSIM_OPTIONS).vectors
    assert topic_purity(vectors) > 0.9
    assert vectors.infer("a111").any()


def features():
    texts = [" ".join(line) for line in LINES]
    vectorizer = sklearn.base.clone(DocumentVectorizer(**OPTIONS))
    assert vectorizer.fit_transform(texts).shape == (len(texts), len(vectorizer.get_feature_names_out()))
    vectors = vectorizer.model_.vectors
    assert np.allclose(vectors.aligned_to(vectors).vectors, vectors.vectors, atol=0.05)
    assert len(json.loads(command("compare v.bin m --json"))) == 10


def gensims_classes():
    for corpus in {"sentences": LINES}, {"corpus_file": "text"}:
        ours = Word2Vec(**corpus, **GENSIM_OPTIONS, workers=1)
        assert topic_purity(ours.wv) == 1
        with patch():
            patched = gensim.models.Word2Vec(**corpus, **GENSIM_OPTIONS, workers=1)
        assert topic_purity(patched.wv) == 1
        ours.save("w2v")
        assert np.array_equal(gensim.models.Word2Vec.load("w2v").wv.vectors, ours.wv.vectors)
        patched.save("w2v")
        assert np.array_equal(Word2Vec.load("w2v").wv.vectors, patched.wv.vectors)


def a_cluster():
    place = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **place) as cluster:
        model = fastcbow.train("text", client=cluster.scheduler_address, **OPTIONS)
    assert topic_purity(model.vectors) == 1


if __name__ == "__main__":
    os.environ.update(environment(no_proxy="127.0.0.1"))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("text.xz").write_bytes(lzma.compress(write_lines(Path("text"), LINES).read_bytes()))
        for part in (the_command, other_sources, the_quality_preset, features, gensims_classes, a_cluster):
            part()
            print(f"On the lowest versions: {part.__name__.replace('_', ' ')} passed.", flush=True)
