"""How much memory a run needs, and into what pieces its work is cut."""

from fastcbow.kernels.simd.matrix import padded_width
from fastcbow.network import Network
from fastcbow.network.export import export_bytes
from fastcbow.options import Options
from fastcbow.system.machine import usable_memory

_TABLE_BYTES, _PATH_BYTES = 12, 128  # for a word in an engine: its rates, or those and its path in the tree
_USUAL_LINE, _FEWEST_CHUNKS = 1000, 4096


def check_memory(words: int, options: Options, replicas: int = 0) -> None:
    """W and W', what exporting takes, and the copies of a deterministic run."""
    size = options.vector_size
    weights = 4 * words * padded_width(size)
    needed, usable = 2 * weights + max(weights, export_bytes(words, options)), usable_memory()
    if needed > usable:
        raise MemoryError(
            f"{words:,} words of size {size:,} need {needed / 1e9:,.1f} GB of memory, and there are "
            f"{usable / 1e9:,.1f} GB; raise min_count, or lower max_final_vocab or vector_size"
        )
    each = 2 * weights + words * (_PATH_BYTES if options.loss == "hierarchical" else _TABLE_BYTES)
    if needed + replicas * each > usable:
        raise MemoryError(
            f"{replicas} deterministic workers need {each / 1e9:,.2f} GB of memory each, beside "
            f"{needed / 1e9:,.1f} GB for the model, and there are {usable / 1e9:,.1f} GB; lower workers to "
            f"{max(1, int((usable - needed) // each))}, or raise min_count"
        )


def chunk_size(network: Network) -> int:
    """The tokens in one piece of work: few enough to take a small part of a second.

    Chunks are visited in random order, and smaller ones mix topics better, which improves the vectors.
    """
    options = network.options
    outputs = {"softmax": len(network.counts), "negative": options.negative}.get(options.loss, 0)
    # Lines end a very wide window, and small chunks would each read the whole line again.
    places = min(sum(options.window), _USUAL_LINE)
    rows = places + outputs * (places if options.architecture == "skipgram" else 1)
    # The second term bounds the memory for a chunk's decisions.
    fitting = min(2**28 // (rows * options.vector_size), 2**19 // max(options.negative, 1))
    mixing = min(max(int(network.counts.sum()) // _FEWEST_CHUNKS, 512), 2048)
    return 1 << (max(1, min(fitting, mixing)).bit_length() - 1)
