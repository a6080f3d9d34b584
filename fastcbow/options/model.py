"""The options that decide a model's weights."""

from dataclasses import dataclass

from .definition import as_stored, option
from .kinds import FLAG, WINDOW, choice, real, whole

SOFTMAX_ALPHA = 0.1
SKIPGRAM_ALPHA = 0.025


@dataclass(frozen=True)
class Options:
    """What decides a model's weights. A model stores these, with every default filled in.

    The defaults here are those of the preset "classic". `help(fastcbow.train)` explains each option.
    """

    preset: str = option(
        default="classic",
        kind=choice("classic", "fast", "quality", "items", "documents"),
        meaning="A set of defaults: classic is word2vec's; fast and quality are for text; items is for "
        "baskets, sessions and walks; documents also trains embed. Options that you give win.",
        shown="quality or items, by the corpus",
    )
    architecture: str = option(
        default="cbow",
        kind=choice("cbow", "skipgram"),
        meaning="Predict a word from the mean of its context, or from each context word alone, which is slower.",
    )
    loss: str = option(
        default="negative",
        kind=choice("negative", "hierarchical", "softmax"),
        meaning="Negative sampling, hierarchical softmax, or the exact softmax over the whole vocabulary. "
        "The last two use the preset classic unless you name another.",
    )
    vector_size: int = option(
        default=100,
        kind=whole(1, 4096),
        meaning="The number of dimensions of each vector.",
    )
    window: tuple[int, int] = option(
        default=(5, 5),
        kind=WINDOW,
        meaning="The number of context words on each side, or one number for the left and one for the right.",
        shown="5",
    )
    shrink_windows: bool = option(
        default=True,
        kind=FLAG,
        meaning="Vary the window at random, from 1 up to the full size, so that near words count more.",
    )
    min_count: int = option(
        default=5,
        kind=whole(0),
        meaning="Leave out words that occur fewer times than this. It is 1 for Walks.",
    )
    max_final_vocab: int | None = option(
        default=None,
        kind=whole(2),
        meaning="Keep at most this many words, the most frequent.",
    )
    sample: float = option(
        default=1e-3,
        kind=real(0, 1),
        meaning="Randomly skip occurrences of words that make up more than this share of the text; 0 skips none.",
    )
    negative: int = option(
        default=5,
        kind=whole(0, 10_000),
        meaning="The number of negative samples for each example.",
    )
    negative_reuse: int = option(
        default=16,
        kind=whole(1, 1000),
        meaning="How many examples share a negative sample. With 1 each draws its own, which is slower.",
        formerly=1,
    )
    ns_exponent: float = option(
        default=0.75,
        kind=real(-4, 4),
        meaning="Negative samples are drawn in proportion to a word's count to this power.",
    )
    alpha: float = option(
        default=0.05,
        kind=real(0, 1e12, zero=False),
        meaning="The learning rate at the start.",
        shown=f"0.05; {SOFTMAX_ALPHA} for softmax; {SKIPGRAM_ALPHA} for skipgram",
    )
    min_alpha: float = option(
        default=1e-4,
        kind=real(0, 1e12),
        meaning="The learning rate at the end.",
    )
    gradient: str = option(
        default="word2vec",
        kind=choice("word2vec", "exact"),
        meaning="Give each context word the whole error, as word2vec does, or its exact share of it.",
        shown="word2vec; exact for softmax",
    )
    epochs: int = option(
        default=5,
        kind=whole(1, 10**9),
        meaning="The number of passes over the corpus.",
    )
    seed: int = option(
        default=1,
        kind=whole(0),
        meaning="The seed of all random numbers. With one worker, the same seed gives exactly the same vectors.",
    )
    position_weights: bool = option(
        default=False,
        kind=FLAG,
        meaning="Learn a weight vector for each place in the window, so that word order counts.",
    )
    min_divisor: int = option(
        default=1,
        kind=whole(1, 1000),
        meaning="A context's sum is divided by its number of words, or by this if that is more.",
        shown="1; with position weights, by the window",
    )
    rare_boost: float = option(
        default=0.0,
        kind=real(0, 1),
        meaning="A word's learning rate falls with its count to this power, so that rare words learn faster.",
    )
    weight_decay: float = option(
        default=0.0,
        kind=real(0, 1),
        meaning="Against overfitting, each example shrinks its word's input vector by this times the learning rate.",
    )
    initial_spread: float = option(
        default=1.0,
        kind=real(0, 1000, zero=False),
        meaning="Input vectors start at random between plus and minus this, divided by the vector size.",
    )
    score_offset: float = option(
        default=0.0,
        kind=real(-20, 20),
        meaning="A number that is added to every score under negative sampling.",
    )
    export: str = option(
        default="input",
        kind=choice("input", "sum", "joint"),
        meaning="What becomes a word's vector: its input vector, as in word2vec; the sum of its input and "
        "output vectors; or both joined and reduced to the size of one.",
    )
    spelling: float = option(
        default=0.0,
        kind=real(0, 10),
        meaning="How much a word's vector learns from its other forms, as 'walked' from 'walk'; 0 turns it off.",
    )
    document_epochs: int = option(
        default=0,
        kind=whole(0, 10**6),
        meaning="The number of passes over the documents that train embed: 8 under the preset documents. "
        "With 0, embed averages word vectors.",
    )
    document_size: int | None = option(
        default=None,
        kind=whole(1, 4096),
        meaning="The number of dimensions of a document's vector, if document_epochs trains those. "
        "The preset documents has 768, or vector_size if you give that.",
        shown="vector_size",
    )

    @property
    def has_tree(self) -> bool:
        """Whether the rows of W' are a tree's inner nodes, and not the words."""
        return self.loss == "hierarchical"

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(as_stored(state, Options, "this pickle"))
