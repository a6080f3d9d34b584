# Written by `python -m tests.stub` from the definitions in options/.
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from distributed import Client

from .corpus import Corpus, Files
from .corpus.sources import SourceLike
from .graphs import Walks
from .model import Epoch, Model, load
from .system.files import PathLike
from .vectors import Vectors

__all__ = ["Corpus", "Files", "Model", "Vectors", "Walks", "load", "train"]
__version__: str

def train(
    source: SourceLike,
    *,
    preset: Literal["classic", "fast", "quality", "items", "documents"] | None = None,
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
    min_divisor: int | None = None,
    rare_boost: float | None = None,
    weight_decay: float | None = None,
    initial_spread: float | None = None,
    score_offset: float | None = None,
    export: Literal["input", "sum", "joint"] | None = None,
    spelling: float | None = None,
    document_epochs: int | None = None,
    document_size: int | None = None,
    tokenizer: Literal["words", "whitespace"] | Callable[[str], Iterable[str | int]] | None = None,
    format: Literal["text", "jsonl", "csv", "tsv", "parquet", "mediawiki"] | None = None,
    field: str | None = None,
    separator: str | None = None,
    group_by: str | None = None,
    order_by: str | None = None,
    time_format: str | None = None,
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
    """Train word vectors, with a preset chosen for the corpus unless one is given.

    Each option that is left out or None takes the preset's value, or else its default.

    Args:
        source: The corpus: a path or a URL of a file or a folder; a list of `Path`s, or `Files`; an iterable of
            strings, of token lists, of integer sequences or of dicts; a table; `Walks`; or an encoded `Corpus`.
        preset: A set of defaults: classic is word2vec's; fast and quality are for text; items is for
            baskets, sessions and walks; documents also trains embed. Options that you give win.
            [default: quality or items, by the corpus]
        architecture: Predict a word from the mean of its context, or from each context word alone,
            which is slower.  [default: cbow]
        loss: Negative sampling, hierarchical softmax, or the exact softmax over the whole vocabulary.
            The last two use the preset classic unless you name another.  [default: negative]
        vector_size: The number of dimensions of each vector.  [default: 100]
        window: The number of context words on each side, or one number for the left and one for the
            right.  [default: by the preset; classic has 5]
        shrink_windows: Vary the window at random, from 1 up to the full size, so that near words count
            more.  [default: by the preset; classic has True]
        min_count: Leave out words that occur fewer times than this. It is 1 for Walks.  [default: by
            the preset; classic has 5]
        max_final_vocab: Keep at most this many words, the most frequent.
        sample: Randomly skip occurrences of words that make up more than this share of the text; 0
            skips none.  [default: by the preset; classic has 0.001]
        negative: The number of negative samples for each example.  [default: by the preset; classic has
            5]
        negative_reuse: How many examples share a negative sample. With 1 each draws its own, which is
            slower.  [default: by the preset; classic has 16]
        ns_exponent: Negative samples are drawn in proportion to a word's count to this power.
            [default: by the preset; classic has 0.75]
        alpha: The learning rate at the start.  [default: by the preset; classic has 0.05; 0.1 for
            softmax; 0.025 for skipgram]
        min_alpha: The learning rate at the end.  [default: 0.0001]
        gradient: Give each context word the whole error, as word2vec does, or its exact share of it.
            [default: by the preset; classic has word2vec; exact for softmax]
        epochs: The number of passes over the corpus.  [default: by the preset; classic has 5]
        seed: The seed of all random numbers. With one worker, the same seed gives exactly the same
            vectors.  [default: 1]
        position_weights: Learn a weight vector for each place in the window, so that word order counts.
            [default: by the preset; classic has False]
        min_divisor: A context's sum is divided by its number of words, or by this if that is more.
            [default: 1; with position weights, by the window]
        rare_boost: A word's learning rate falls with its count to this power, so that rare words learn
            faster.  [default: by the preset; classic has 0.0]
        weight_decay: Against overfitting, each example shrinks its word's input vector by this times
            the learning rate.  [default: by the preset; classic has 0.0]
        initial_spread: Input vectors start at random between plus and minus this, divided by the vector
            size.  [default: by the preset; classic has 1.0]
        score_offset: A number that is added to every score under negative sampling.  [default: by the
            preset; classic has 0.0]
        export: What becomes a word's vector: its input vector, as in word2vec; the sum of its input and
            output vectors; or both joined and reduced to the size of one.  [default: by the preset;
            classic has input]
        spelling: How much a word's vector learns from its other forms, as 'walked' from 'walk'; 0 turns
            it off.  [default: by the preset; classic has 0.0]
        document_epochs: The number of passes over the documents that train embed: 8 under the preset
            documents. With 0, embed averages word vectors.  [default: by the preset; classic has 0]
        document_size: The number of dimensions of a document's vector, if document_epochs trains those.
            The preset documents has 768, or vector_size if you give that.  [default: by the preset;
            classic has vector_size]
        tokenizer: words gives lower-case words without punctuation; whitespace splits at ASCII white
            space only. In Python it may be a function from a line to its tokens.  [default: words]
        format: What the files hold.  [default: by each file's name and first lines]
        field: The key or column of a record that holds its text or its list of tokens; a.b is a nested
            key.  [default: text]
        separator: What stands between the items of a line or a cell, such as a comma. Each item is one
            token, with its spaces and its case.  [default: found from a sample]
        group_by: For a table of events: rows with the same value in this column are one sequence, and
            each cell of field is one token.
        order_by: The column of numbers or times that orders each sequence.  [default: the order of the
            rows]
        time_format: The strptime format of order_by, for a column that does not show which part is the
            day.  [default: found from the column]
        unit: Where windows stop: at each line's end, or only at a blank line and the end of a record or
            file.  [default: line, or paragraph for wrapped text]
        phrases: The number of passes that join pairs of words, as in new_york. Two passes join up to
            four words.  [default: none]
        phrase_threshold: The score above which a pair is joined; a higher one gives fewer phrases.
            [default: 10.0]
        phrase_min_count: A pair must occur more often than this to be joined.  [default: 5]
        encoding: The encoding of the text files.  [default: utf-8-sig]
        errors: What to do with undecodable bytes: strict, replace or ignore.  [default: strict]
        workers: The number of threads.  [default: the usable cores]
        progress: Show progress bars.  [default: on a terminal]
        deterministic: Give exactly the same vectors for the same seed and workers, which then default
            to 4. Each worker holds a copy of the weights.
        scratch: The folder that holds the encoded corpus during the run: 4 bytes for each token.
            [default: the system's temporary folder]
        checkpoint: A folder for checkpoints and the encoded corpus.
        checkpoint_every: Seconds between checkpoints. Saving never takes more than a fifth of the time.
            [default: 600]
        resume: Resume from the checkpoint, or start if there is none.
        validation: Held-out text, whose loss is reported after each epoch.
        patience: Stop after this many epochs in a row without a new lowest validation loss.
        callbacks: Functions that are called after each epoch with the model and the epoch's record. One
            that returns True stops the run.
        continue_from: A model to train further, with new words added. A small new text changes it only
            a little.
        initial_vectors: Vectors that a new model starts from. It uses the preset classic unless you
            name another.
        frozen: Words whose vectors must stay as they are: a file with one on each line or, in Python, a
            list, or True for all that have a vector to start from.
        client: A Dask Client to train on, or its scheduler's address.
        replicas: On a cluster: the number of copies of the model that train side by side.  [default:
            the workers at the start]
        round_tokens: On a cluster: the number of tokens that each replica trains on between merges.
            [default: by corpus and replicas]

    Returns:
        The model, whose `vectors` are the word vectors.

    Raises:
        TypeError: If an option's name is unknown.
        ValueError: If an option's value is wrong, or the corpus cannot give useful vectors. The message names
            the cure.
        FloatingPointError: If training diverges.
        MemoryError: If the model would not fit in memory.
        KeyboardInterrupt: After Ctrl-C. It has the partly trained model as `.model`.
    """
