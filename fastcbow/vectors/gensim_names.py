"""What to use on `Vectors` in place of the names that only gensim's `KeyedVectors` has."""

from typing import TYPE_CHECKING

_NEW_VECTORS = "a new Vectors(words, matrix)"
_REPLACEMENTS = {
    "add_vector": _NEW_VECTORS,
    "add_vectors": _NEW_VECTORS,
    "closer_than": "most_similar(word, topn=None), which gives every cosine",
    "cosine_similarities": "most_similar(vector, topn=None)",
    "distance": "1 - similarity(w1, w2)",
    "distances": "1 - most_similar(word, topn=None)",
    "evaluate_word_analogies": "evaluate(path)",
    "evaluate_word_pairs": "evaluate(path)",
    "expandos": "counts",
    "get_index": "key_to_index[word]",
    "get_normed_vectors": "vectors.vectors / numpy.linalg.norm(vectors.vectors, axis=1, keepdims=True)",
    "get_vecattr": "counts[key_to_index[word]]",
    "get_vector": "vectors[word]",
    "has_index_for": "word in vectors",
    "index2entity": "index_to_key",
    "index2word": "index_to_key",
    "intersect_word2vec_format": "train(..., initial_vectors=path)",
    "load_word2vec_format": "Vectors.load(path)",
    "most_similar_to_given": "most_similar(word, among=words, topn=1)",
    "n_similarity": "similarity(get_mean_vector(ws1), get_mean_vector(ws2))",
    "norms": "numpy.linalg.norm(vectors.vectors, axis=1)",
    "rank": "most_similar(word, topn=None), which gives every cosine",
    "rank_by_centrality": "most_similar(get_mean_vector(words), among=words)",
    "save_word2vec_format": "save(path)",
    "similar_by_key": "most_similar(word)",
    "similar_by_vector": "most_similar(vector)",
    "similar_by_word": "most_similar(word)",
    "syn0": "vectors.vectors",
    "vectors_for_all": "Vectors(words, vectors[words]), or infer(words) for unknown ones",
    "vocab": "key_to_index",
    "word_vec": "vectors[word]",
    "words_closer_than": "most_similar(word, topn=None), which gives every cosine",
    "wv": "the Vectors itself",
}
_WITHOUT_REPLACEMENT = (
    "add_lifecycle_event",
    "allocate_vecattrs",
    "fill_norms",
    "init_sims",
    "log_accuracy",
    "log_evaluate_word_pairs",
    "relative_cosine_similarity",
    "resize_vectors",
    "set_vecattr",
    "similarity_unseen_docs",
    "sort_by_descending_frequency",
    "unit_normalize_all",
    "vectors_norm",
    "wmdistance",
)
_CONVERSION = "fastcbow.gensim.KeyedVectors.from_vectors(vectors), which has all of gensim's names"


def missing_attribute(name: str) -> AttributeError:
    """Return the error for a name that `Vectors` does not have."""
    message = f"'Vectors' object has no attribute {name!r}"
    if name in _REPLACEMENTS:
        message += f"; use {_REPLACEMENTS[name]}. Or use {_CONVERSION}"
    elif name in _WITHOUT_REPLACEMENT:
        message += f"; use {_CONVERSION}"
    return AttributeError(message)


class AdvisingType(type):
    """Gives the same advice for a name that is asked of the class, such as `Vectors.load_word2vec_format`."""

    if not TYPE_CHECKING:  # so that type checkers still find misspelt names

        def __getattr__(cls, name: str) -> None:
            raise missing_attribute(name)
