"""Engines over a gensim model's weights, with its tree, its subsampling and its learning rates."""

import itertools
import threading
import time
import weakref
from collections.abc import Iterable, Iterator
from queue import Queue
from types import SimpleNamespace
from typing import Any

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID
from fastcbow.corpus.vocabulary import Indexed
from fastcbow.engine import Engine, Totals
from fastcbow.engine.tables import shortened
from fastcbow.network import Network
from fastcbow.network.network import NO_TREE
from fastcbow.network.tree import is_tree
from fastcbow.options import Options, checked

from .corpora import EncodedRows

_MAX_EXP = 6  # gensim skips a score beyond this, which keeps even a huge alpha finite
_SCHEDULE_POINTS = np.linspace(0, 1, 17)
_MIN_TURNS, _CHUNKS_PER_TURN = 32, 512


def _options(model: Any, loss: str) -> Options:
    names = ("window", "shrink_windows", "negative", "ns_exponent", "epochs")
    given = {name: getattr(model, name) for name in names} | {"vector_size": model.wv.vector_size}
    given |= {"architecture": "skipgram" if model.sg else "cbow", "sample": min(model.sample or 0, 1)}
    return Options(**checked(given | {"loss": loss}, Options)[0], alpha=float(model.alpha))


def _word_attribute(model: Any, name: str) -> np.ndarray:
    values = model.wv.expandos.get(name, ())
    if len(values) != len(model.wv):
        raise ValueError(f"not every word has a {name}")
    return values


def _tree(model: Any) -> np.ndarray:
    """gensim numbers its nodes from the rarest up to the root, and its code is 0 for yes."""
    words, points = len(model.wv), _word_attribute(model, "point")
    nodes = words - 2 - np.concatenate(points).astype(np.int64)
    tree, children = np.zeros((words - 1, 2), np.int64), np.roll(nodes, -1)
    if len(nodes) and 0 <= nodes.min() <= nodes.max() < words - 1:
        children[np.cumsum([*map(len, points)]) - 1] = ~np.arange(words)
        tree[nodes, 1 - np.concatenate(_word_attribute(model, "code"))] = children
    if words < 2 or not is_tree(tree, words):
        raise ValueError("its codes do not form one tree")
    return tree


def _output_weights(model: Any) -> dict[str, np.ndarray]:
    """Views of W' for each loss that is on."""
    views = {"hierarchical": model.syn1[:-1][::-1]} if model.hs else {}
    return views | ({"negative": model.syn1neg} if model.negative else {})


class Trainer:
    """With both losses on there are two engines, which share W and take turns. A ValueError is a refusal."""

    def __init__(self, model: Any, tokens: int, threads: int) -> None:
        vectors, (words, size) = model.wv.vectors, (len(model.wv), model.wv.vector_size)
        counts = np.maximum(_word_attribute(model, "count"), 1)
        self._engines: list[Engine] = []
        for name, w_out in _output_weights(model).items():
            tree = _tree(model) if name == "hierarchical" else NO_TREE
            if vectors.shape != (words, size) or w_out.shape != (len(tree) or words, size):
                raise ValueError("its matrices do not have a row for each word")
            network = Network(_options(model, name), counts, tree, vectors, w_out, vectors[:0])
            chunk = self._engines[0].chunk_size if self._engines else None
            self._engines.append(Engine(network, threads, tokens, chunk=chunk))

        rates = shortened(np.resize(model.wv.vectors_lockf, words).astype(np.float32))
        for engine in self._engines:
            engine.weights = engine.weights._replace(w_in=self._engines[0].weights.w_in, rates=rates)
            loss: Any = engine.loss
            engine.loss = loss._replace(decisions=loss.decisions._replace(limit=np.float32(_MAX_EXP)))
        self._keep = np.full(words, 2**31, np.uint32)
        if model.sample:
            self._keep[:] = (_word_attribute(model, "sample_int").astype(np.int64) + 1) >> 1
        self._lock = threading.Lock()  # an engine runs one launch at a time
        self._word_ids: weakref.WeakKeyDictionary[EncodedRows, np.ndarray] = weakref.WeakKeyDictionary()

    def _ids_of(self, model: Any, block: EncodedRows) -> np.ndarray:
        if block not in self._word_ids:
            ids = map(model.wv.key_to_index.get, block.keys, itertools.repeat(len(model.wv)))
            self._word_ids[block] = np.fromiter(itertools.chain([len(model.wv)] * FIRST_ID, ids), np.uint32)
        return self._word_ids[block]

    def epoch(self, model: Any, blocks: Iterable[EncodedRows], call: SimpleNamespace) -> tuple[int, int, int]:
        """Does what gensim's `_train_epoch` does with the arguments in `call`, and writes the same lines to the log."""
        epoch, total_rows, total_words = call.cur_epoch, call.total_examples, call.total_words
        total, is_file = total_rows or total_words or 1, bool(call.corpus_file)
        started, next_report = time.perf_counter(), call.report_delay
        done = np.zeros(3, np.int64)  # rows, words, and the words that subsampling keeps on average
        try:
            for block in blocks:
                chances = np.append(self._keep, 0)[self._ids_of(model, block)[FIRST_ID:]] / 2**31
                sizes = np.array([block.rows, block.words, round(block.counts @ chances)])
                span = np.array([done, done + sizes])[:, 0 if total_rows else 1] / total
                for share in self.train(model, block, epoch, *span):
                    if (seconds := time.perf_counter() - started) >= next_report:
                        rows, words, kept = done + share * sizes
                        progress = rows, total_rows, words, total_words, kept, seconds
                        model._log_progress(None, Queue(), epoch, *progress)
                        next_report = seconds + call.report_delay
                done += sizes
        finally:
            with self._lock:
                model.wv.vectors[:] = self._engines[0].w_in
                for engine, w_out in zip(self._engines, _output_weights(model).values(), strict=True):
                    w_out[:] = engine.w_out
        (rows, words, kept), seconds = done.tolist(), time.perf_counter() - started
        model.total_train_time += seconds
        model._log_epoch_end(epoch, rows, total_rows, words, total_words, kept, seconds, is_file)
        return kept, words, 1

    def train(self, model: Any, block: EncodedRows, epoch: int, start: float, stop: float) -> Iterator[float]:
        """On a block that spans this part of an epoch. Yields the share of it that is done."""
        first = self._engines[0]
        text = first.text(Indexed(block.tokens, self._ids_of(model, block)))
        text = text._replace(keep=shortened(self._keep))
        key = np.frombuffer(model.random.bytes(8), np.uint64)[0]
        order = np.random.default_rng(int(key)).permutation(-(-len(block.tokens) // first.chunk_size))
        schedule = [model._get_next_alpha(start + (stop - start) * part, epoch) for part in _SCHEDULE_POINTS]
        alphas, totals = np.interp(np.linspace(0, 1, len(order) + 1), _SCHEDULE_POINTS, schedule), Totals()

        turns: Iterable[np.ndarray] = first.slices(order)
        if len(self._engines) > 1:  # those follow the clock, and here they would change the result
            turns = np.array_split(order, max(_MIN_TURNS, len(order) // _CHUNKS_PER_TURN))
        for chunks in turns:
            with self._lock:
                for engine in self._engines:
                    engine.launch(text, chunks, alphas[: len(chunks) + 1], key, totals)
            alphas = alphas[len(chunks) :]
            yield 1 - (len(alphas) - 1) / max(1, len(order))
        if model.compute_loss:
            model.running_training_loss += totals.loss
