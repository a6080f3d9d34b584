"""How much memory a run needs, and into what pieces its work is cut."""

from fastcbow.kernels.simd.matrix import padded_width
from fastcbow.network import Network
from fastcbow.network.export import export_bytes
from fastcbow.options import Options
from fastcbow.system.machine import usable_memory

# An engine's tables take so many bytes for a word: its rates, or those and its path in the tree.
_TABLE_BYTES = 12
_PATH_BYTES = 128

_USUAL_LINE = 1000  # tokens
_FEWEST_CHUNKS = 4096
_SMALL_CHUNK = 512
_LARGE_CHUNK = 2048
_MOST_FLOATS = 2**28  # that a chunk works on, which takes a small part of a second
_MOST_NEGATIVES = 2**19  # of a chunk, which bounds the memory for its decisions


def check_memory(words: int, options: Options, replicas: int = 0) -> None:
    """Raise a MemoryError unless there is room for the weights, their export, and a deterministic run's replicas."""
    size = options.vector_size
    matrix = 4 * words * padded_width(size)
    needed = 2 * matrix + max(matrix, export_bytes(words, options))
    if options.document_epochs:
        needed += 4 * words * (options.document_size or size)
    usable = usable_memory()
    if needed > usable:
        raise MemoryError(
            f"{words:,} words of size {size:,} need {needed / 1e9:,.1f} GB of memory, and there are "
            f"{usable / 1e9:,.1f} GB; raise min_count, or lower max_final_vocab or vector_size"
        )
    each = 2 * matrix + words * (_PATH_BYTES if options.loss == "hierarchical" else _TABLE_BYTES)
    if needed + replicas * each > usable:
        raise MemoryError(
            f"{replicas} deterministic workers need {each / 1e9:,.2f} GB of memory each, beside "
            f"{needed / 1e9:,.1f} GB for the model, and there are {usable / 1e9:,.1f} GB; lower workers to "
            f"{max(1, int((usable - needed) // each))}, or raise min_count"
        )


def chunk_size(network: Network) -> int:
    """Return the tokens in one piece of work, a power of two.

    Chunks are visited in random order, and smaller ones mix topics better, which improves the vectors.
    """
    options = network.options
    outputs = {"softmax": len(network.counts), "negative": options.negative}.get(options.loss, 0)
    # Lines end a very wide window, and small chunks would each read the whole line again.
    places = min(sum(options.window), _USUAL_LINE)
    examples = places if options.architecture == "skipgram" else 1  # of one window
    floats = (places + outputs * examples) * options.vector_size
    fitting = min(_MOST_FLOATS // floats, _MOST_NEGATIVES // max(options.negative, 1))
    mixing = min(max(int(network.counts.sum()) // _FEWEST_CHUNKS, _SMALL_CHUNK), _LARGE_CHUNK)
    tokens = max(1, min(fitting, mixing))
    return 1 << (tokens.bit_length() - 1)
