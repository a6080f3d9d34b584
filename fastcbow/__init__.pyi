# Written by `python -m tests.stub` from the definitions in options/.
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from distributed import Client

from .corpus import Corpus, Files
from .corpus.sources import SourceLike
from .model import Epoch, Model, load
from .system.files import PathLike
from .vectors import Vectors

__all__ = ["Corpus", "Files", "Model", "Vectors", "load", "train"]
__version__: str

def train(
    source: SourceLike,
    *,
    preset: Literal["classic", "fast", "quality", "items"] | None = None,
    architecture: Literal["cbow", "skipgram"] | None = None,
    loss: Literal["negative", "hierarchical", "softmax"] | None = None,
    vector_size: int | None = None,
    window: int | tuple[int, int] | None = None,
    shrink_windows: bool | None = None,
    min_count: int | None = None,
    max_final_vocab: int | None = None,
    sample: float | None = None,
    negative: int | None = None,
    negative_reuse: int | None = None,
    ns_exponent: float | None = None,
    alpha: float | None = None,
    min_alpha: float | None = None,
    gradient: Literal["word2vec", "exact"] | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    position_weights: bool | None = None,
    rare_boost: float | None = None,
    weight_decay: float | None = None,
    initial_spread: float | None = None,
    score_offset: float | None = None,
    export: Literal["input", "sum", "joint"] | None = None,
    spelling: float | None = None,
    tokenizer: Literal["words", "whitespace"] | Callable[[str], Iterable[str | int]] | None = None,
    format: Literal["text", "jsonl", "csv", "tsv", "parquet", "mediawiki"] | None = None,
    field: str | None = None,
    group_by: str | None = None,
    order_by: str | None = None,
    unit: Literal["line", "paragraph"] | None = None,
    phrases: int | None = None,
    phrase_threshold: float | None = None,
    phrase_min_count: int | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    workers: int | None = None,
    progress: bool | None = None,
    deterministic: bool | None = None,
    scratch: PathLike | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_every: float | None = None,
    resume: bool | None = None,
    validation: SourceLike | None = None,
    patience: int | None = None,
    callbacks: Callable[[Model, Epoch], object] | Sequence[Callable[[Model, Epoch], object]] | None = None,
    continue_from: Model | PathLike | None = None,
    initial_vectors: Vectors | PathLike | None = None,
    frozen: Iterable[str | int] | PathLike | bool | None = None,
    client: Client | str | None = None,
    replicas: int | None = None,
    round_tokens: int | None = None,
) -> Model:
    """Train CBOW word vectors.

    `source` is a path, a list of `Path`s or `Files`; an iterable of strings, of token lists or of
    integer sequences; or a `Corpus`. An option that is None takes the preset's value, or else its default.
    After a Ctrl-C, the `KeyboardInterrupt` has the partly trained model as `.model`.

    Args:
        preset: A set of defaults: word2vec's; the fastest or the best for text; or for ids. Options
            that you give win.  [default: quality or items, by the corpus]
        architecture: Predict a word from the mean of its context, or from each word of it alone, which
            takes longer.  [default: cbow]
        loss: Negative sampling, hierarchical softmax, or the exact softmax over the whole vocabulary.
            [default: negative]
        vector_size: The numbers in each vector.  [default: 100]
        window: Context words on each side, or LEFT,RIGHT.  [default: 5]
        shrink_windows: Draw each example's radius from 1 to the window.  [default: True]
        min_count: Leave out words that occur less often.  [default: 5]
        max_final_vocab: Keep at most this many words, the most frequent.
        sample: Thin out words more frequent than this share; 0 keeps all.  [default: 0.001]
        negative: Negative samples for each example.  [default: 5]
        negative_reuse: How many examples a drawn negative serves; 1 draws each afresh, and is slower.
            [default: 16]
        ns_exponent: Negatives are drawn by count to this power.  [default: 0.75]
        alpha: The learning rate at the start.  [default: 0.05; 0.1 for softmax; 0.025 for skipgram]
        min_alpha: The learning rate at the end.  [default: 0.0001]
        gradient: Give each of C context words all of the hidden error, or 1/C of it.  [default:
            word2vec; exact for softmax]
        epochs: Passes over the corpus.  [default: 5; by the corpus's size for fast]
        seed: With one worker, the same seed gives the same bits.  [default: 1]
        position_weights: Learn a weight vector for each place in the window, so that word order counts.
        rare_boost: A word's learning rate falls with its count to this power, so that rare words need
            fewer epochs.
        weight_decay: Shrink each target's row of W by this times the learning rate.
        initial_spread: W starts evenly spread over plus and minus this, divided by the vector size.
            [default: 1.0]
        score_offset: Added to every score under negative sampling.
        export: The vectors: W; the sum of W and W', centred; or the main axes of the two side by side.
            [default: input]
        spelling: How far the exported vectors lean towards words that share parts of their spelling.
        tokenizer: Lower-case words without punctuation, or whatever stands between ASCII white space.
            [default: words]
        format: What the files hold.  [default: by each one's name and start]
        field: The key or column of a record that holds its text or its list of tokens; a.b is nested.
            [default: text]
        group_by: For a table of events: rows with the same value in this column are one sequence, and
            each cell of field is one token.
        order_by: The column of numbers or times that orders each sequence.  [default: the order of the
            rows]
        unit: Where windows stop: at each line's end, or only at a blank line and the end of a record or
            file.  [default: line, or paragraph for wrapped text]
        phrases: Passes that join pairs of words, as in new_york; 2 reach four words.  [default: none]
        phrase_threshold: The score above which a pair is joined; a higher one gives fewer phrases.
            [default: 10.0]
        phrase_min_count: A pair must occur more often than this to be joined.  [default: 5]
        encoding: The encoding of the text files.  [default: utf-8-sig]
        errors: What to do with undecodable bytes: strict, replace or ignore.  [default: strict]
        workers: Threads.  [default: the usable cores]
        progress: Show progress bars.  [default: on a terminal]
        deterministic: The same seed and workers (then 4 by default) give the same bits. Each worker
            holds a copy of the weights.
        scratch: Where the encoded corpus lies during the run: 4 bytes a token.  [default: the system's
            temporary folder]
        checkpoint: A folder for checkpoints and the encoded corpus.
        checkpoint_every: Seconds between checkpoints. Saving never takes more than a fifth of the time.
            [default: 600]
        resume: Carry on from the checkpoint, or start if there is none.
        validation: Held-out text, whose loss is reported each epoch.
        patience: Stop after this many epochs in a row without a new lowest validation loss.
        callbacks: Functions called after each epoch with the model and the record. One that returns
            True stops the run.
        continue_from: A saved model to train on, with new words added.
        initial_vectors: A vector file that a new model starts from.
        frozen: A file of words, one a line, whose vectors must not move.
        client: A Dask Client to train on, or its scheduler's address.
        replicas: On a cluster: the copies of the model that train side by side.  [default: the workers
            at the start]
        round_tokens: On a cluster: the tokens that each replica trains on between merges.  [default: by
            corpus and replicas]
    """
