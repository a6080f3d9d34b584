"""The options that decide a model's weights."""

from dataclasses import dataclass

from .kinds import FLAG, WINDOW, as_stored, choice, option, real, whole

SOFTMAX_ALPHA, SKIPGRAM_ALPHA = 0.1, 0.025


# fmt: off
@dataclass(frozen=True)
class Options:
    """What decides a model's weights. A model stores these, resolved."""

    preset: str = option("classic", choice("classic", "fast", "quality", "items", "documents"),
        "A set of defaults: word2vec's; the fastest or the best for text; for ids; or for embed. Options that you give win.",
        "quality or items, by the corpus")
    architecture: str = option("cbow", choice("cbow", "skipgram"),
        "Predict a word from the mean of its context, or from each word of it alone, which takes longer.")
    loss: str = option("negative", choice("negative", "hierarchical", "softmax"),
        "Negative sampling, hierarchical softmax, or the exact softmax over the whole vocabulary.")
    vector_size: int = option(100, whole(1, 4096), "The numbers in each vector.")
    window: tuple[int, int] = option((5, 5), WINDOW, "Context words on each side, or LEFT,RIGHT.", "5")
    shrink_windows: bool = option(True, FLAG, "Draw each example's radius from 1 to the window.")
    min_count: int = option(5, whole(0), "Leave out words that occur less often.")
    max_final_vocab: int | None = option(None, whole(2), "Keep at most this many words, the most frequent.")
    sample: float = option(1e-3, real(0, 1), "Subsample words more frequent than this share; 0 keeps all.")
    negative: int = option(5, whole(0, 10_000), "Negative samples for each example.")
    negative_reuse: int = option(16, whole(1, 1000),
        "How many examples share a negative sample; 1 draws each one's own, and is slower.", formerly=1)
    ns_exponent: float = option(0.75, real(-4, 4), "Negatives are drawn by count to this power.")
    alpha: float = option(0.05, real(0, 1e12, zero=False), "The learning rate at the start.",
        f"0.05; {SOFTMAX_ALPHA} for softmax; {SKIPGRAM_ALPHA} for skipgram")
    min_alpha: float = option(1e-4, real(0, 1e12), "The learning rate at the end.")
    gradient: str = option("word2vec", choice("word2vec", "exact"),
        "Give each of C context words all of the hidden error, or 1/C of it.", "word2vec; exact for softmax")
    epochs: int = option(5, whole(1, 10**9), "Passes over the corpus.")
    seed: int = option(1, whole(0), "With one worker, the same seed gives the same bits.")
    position_weights: bool = option(False, FLAG,
        "Learn a weight vector for each place in the window, so that word order counts.")
    min_divisor: int = option(1, whole(1, 1000),
        "A context's sum is divided by its number of words, or by this if that is more.",
        "1; with position weights, by the window")
    rare_boost: float = option(0.0, real(0, 1),
        "A word's learning rate falls with its count to this power, so that rare words need fewer epochs.")
    weight_decay: float = option(0.0, real(0, 1), "Shrink each target's row of W by this times the learning rate.")
    initial_spread: float = option(1.0, real(0, 1000, zero=False),
        "W starts evenly spread over plus and minus this, divided by the vector size.")
    score_offset: float = option(0.0, real(-20, 20), "Added to every score under negative sampling.")
    export: str = option("input", choice("input", "sum", "joint"),
        "The vectors: W; the sum of W and W', centred; or the principal axes of the two side by side.")
    spelling: float = option(0.0, real(0, 10),
        "How much a word's vector learns from its other forms, as 'walked' from 'walk'; 0 for usage alone.")

    @property
    def has_tree(self) -> bool:
        """Whether the rows of W' are a tree's inner nodes, and not the words."""
        return self.loss == "hierarchical"

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(as_stored(state, Options, "this pickle"))
# fmt: on
