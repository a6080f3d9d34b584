"""The epochs of one call of `Word2Vec.train`, with gensim's learning rates, callbacks and log lines."""

import contextlib
import dataclasses
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fastcbow.system.threads import uninterrupted
from fastcbow.training.epochs import USELESS_CONTINUED_LOSS, USELESS_LOSS, EpochLoop

from .blocks import Block, encode_in_blocks
from .logs import logger
from .presets import preset_of
from .trainer import Trainer
from .unsaved import encode_and_keep, unsaved_state_of

_MOST_DRAWS = 5  # of a pass that has no example


@dataclasses.dataclass
class _Counts:
    """How much has been read."""

    sentences: float = 0
    words: float = 0
    effective_words: float = 0  # those that are in the vocabulary and survive subsampling, on average

    def plus(self, more: "_Counts", share: float = 1) -> "_Counts":
        return _Counts(
            sentences=self.sentences + share * more.sentences,
            words=self.words + share * more.words,
            effective_words=self.effective_words + share * more.effective_words,
        )

    def summary(self, seconds: float) -> str:
        return (
            f"training on {self.words:.0f} raw words ({self.effective_words:.0f} effective words) took "
            f"{seconds:.1f}s, {self.effective_words / seconds:.0f} effective words/s"
        )


class GensimLoop(EpochLoop):
    """Trains a model for `model.epochs`. The parameters are those of `Word2Vec.train`."""

    def __init__(
        self,
        model: Any,
        corpus: Iterable[Any],
        total_sentences: int | None,
        total_words: int | None,
        report_delay: float,
        callbacks: Sequence[Any],
    ) -> None:
        self._model = model
        self._corpus = corpus
        self._total_sentences = total_sentences
        self._total_words = total_words
        self._report_delay = report_delay
        self._callbacks = list(callbacks or ())
        self._epochs = model.epochs
        self._epoch = 0
        self._whole_corpus: Block | None = None
        self._trainer: Trainer | None = None
        self._in_all_epochs = _Counts()
        self._in_this_epoch = _Counts()
        self._epoch_started = 0.0
        self._next_report = 0.0

    def train(self) -> tuple[int, int]:
        """Run all epochs, and return the numbers of effective words and of words."""
        model = self._model
        model.add_lifecycle_event("train", msg=_description_of_job(model))
        started = time.perf_counter()
        self._call_back("on_train_begin")
        try:
            self.run()
        finally:
            self._release_trainer()
            if self._epochs > 1:  # a program that trains epoch by epoch will be back with the same corpus
                unsaved_state_of(model).encoded = None
        counts = self._in_all_epochs
        model.add_lifecycle_event("train", msg=counts.summary(_seconds_since(started)))
        model.train_count += 1
        self._call_back("on_train_end")
        return int(counts.effective_words), int(counts.words)

    def is_over(self) -> bool:
        return self._epoch == self._epochs

    def begin_epoch(self) -> None:
        self._call_back("on_epoch_begin")
        self._in_this_epoch = _Counts()
        self._epoch_started = time.perf_counter()
        self._next_report = self._report_delay
        if self._epoch == 0 or self._callbacks:  # a callback may have changed the corpus
            self._whole_corpus = encode_and_keep(self._model, self._corpus)

    def train_epoch(self) -> Iterator[None]:
        if self._whole_corpus is None:
            with contextlib.closing(encode_in_blocks(self._corpus)) as blocks:
                for block in blocks:
                    yield from self._train_block(block, passes=1)
        elif self._whole_corpus.sentences:
            passes = 1 if self._callbacks else self._epochs
            yield from self._train_block(self._whole_corpus, passes)

    def report_progress(self) -> None:
        seconds = _seconds_since(self._epoch_started)
        if seconds < self._next_report:
            return
        self._next_report = seconds + self._report_delay
        logger.info(
            "EPOCH %i - PROGRESS: at %.2f%% %s, %.0f words/s",
            self._epoch,
            100 * self._share_of_epoch(self._in_this_epoch),
            "examples" if self._total_sentences else "words",
            self._in_this_epoch.effective_words / seconds,
        )

    def end_epoch(self) -> None:
        counts = self._in_this_epoch
        seconds = _seconds_since(self._epoch_started)
        logger.info("EPOCH %i: %s", self._epoch, counts.summary(seconds))
        self._check_counts(counts)
        self._model.total_train_time += seconds
        self._in_all_epochs = self._in_all_epochs.plus(counts)
        self._epoch += 1
        self._call_back("on_epoch_end")

    def _train_block(self, block: Block, passes: int) -> Iterator[None]:
        model = self._model
        if self._trainer is None or not self._trainer.serves(block):
            self._release_trainer()
            self._trainer = Trainer(model, block, passes, tokens=self._expected_tokens(block))
        trainer = self._trainer

        before = self._in_this_epoch
        in_block = _Counts(sentences=block.sentences, words=block.words)
        last_alpha = self._alpha_at(before.plus(in_block, share=self._share_before_last_batch(block)))
        # Subsampling may leave a toy corpus no example. It then draws again, so that a new model does learn.
        may_draw_again = block is self._whole_corpus and not model.train_count
        for _ in range(_MOST_DRAWS if may_draw_again else 1):
            position = trainer.start(block, first_alpha=self._alpha_at(before), last_alpha=last_alpha)
            in_block.effective_words = trainer.expected_words()
            for _ in trainer.train(position):
                self._in_this_epoch = before.plus(in_block, share=position.progress)
                yield
            if position.totals.examples:
                break
        self._in_this_epoch = before.plus(in_block)
        model.min_alpha_yet_reached = last_alpha
        if model.compute_loss:
            model.running_training_loss += position.totals.loss
        self._check_loss(position.totals.mean_loss, trainer.guessing_loss)

    def _check_loss(self, loss: float, guessing_loss: float) -> None:
        """Raise an error if a preset ends far worse than guessing. gensim's recipe skips the scores that lead there."""
        model = self._model
        if not preset_of(model) or self._epoch + 1 < self._epochs:
            return
        factor = USELESS_CONTINUED_LOSS if model.train_count else USELESS_LOSS
        if not loss <= factor * guessing_loss:  # or it is NaN
            self._trainer = None  # so that the model keeps the weights that it had
            raise FloatingPointError(
                f"training diverged: it predicts far worse than guessing; lower alpha, which is {model.alpha:g}"
            )

    def _release_trainer(self) -> None:
        """Bring the model's weights up to date, and free the trainer's copy."""
        with uninterrupted():
            trainer = self._trainer
            self._trainer = None
            if trainer is not None:
                trainer.write_back()

    def _call_back(self, method: str) -> None:
        for callback in self._callbacks:
            self._release_trainer()  # a callback may read and change the weights and the options
            getattr(callback, method)(self._model)

    def _expected_tokens(self, first: Block) -> int:
        """Return the length of the corpus, as far as its first block and the totals tell it."""
        if first is self._whole_corpus:
            return len(first.tokens)
        share = self._share_of_epoch(_Counts(sentences=first.sentences, words=first.words))
        return round(len(first.tokens) / min(share or 1, 1))

    def _share_of_epoch(self, counts: _Counts) -> float:
        if self._total_sentences:
            return counts.sentences / self._total_sentences
        return counts.words / (self._total_words or 1)

    def _share_before_last_batch(self, block: Block) -> float:
        """Return how much of the block the learning rate falls for.

        gensim lowers it only between batches of `batch_words`, so a short text trains at its epoch's first rate.
        """
        if preset_of(self._model):
            return 1
        return max(1 - self._model.batch_words / max(block.words, 1), 0)

    def _alpha_at(self, counts: _Counts) -> float:
        """Return the learning rate when this epoch has read so much."""
        model = self._model
        progress = (self._epoch + self._share_of_epoch(counts)) / self._epochs
        return max(model.alpha + (model.min_alpha - model.alpha) * progress, model.min_alpha)

    def _check_counts(self, counts: _Counts) -> None:
        is_expected = self._total_sentences or self._total_words
        if is_expected and not counts.sentences and isinstance(self._corpus, Iterator):
            raise TypeError(
                "the sentences are an iterator that an earlier pass has used up; pass a list, or an object whose "
                "__iter__ starts anew"
            )
        line = "EPOCH %i: supplied %s count (%i) did not equal expected count (%i)"
        if self._total_sentences and counts.sentences != self._total_sentences:
            logger.warning(line, self._epoch, "example", counts.sentences, self._total_sentences)
        if self._total_words and counts.words != self._total_words:
            logger.warning(line, self._epoch, "raw word", counts.words, self._total_words)


def _description_of_job(model: Any) -> str:
    names = ("sg", "hs", "sample", "negative", "window", "shrink_windows")
    options = " ".join(f"{name}={getattr(model, name)}" for name in names)
    return (
        f"training model with {model.workers} workers on {len(model.wv)} vocabulary and "
        f"{model.wv.vector_size} features, using {options}"
    )


def _seconds_since(start: float) -> float:
    return max(time.perf_counter() - start, 1e-9)
