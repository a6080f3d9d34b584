"""The classes of gensim that fastcbow lacks, and how to do their jobs without them."""

_FOR_DOCUMENTS = (
    "for vectors of documents, use fastcbow.train(texts, preset='documents').embed(texts), or "
    "fastcbow.sklearn.DocumentVectorizer; Word2Vec.load gives the wv and dv of a saved Doc2Vec"
)
_FOR_SUBWORDS = (
    "fastcbow.train(texts).vectors.infer(words) gives unknown words vectors from their spelling; "
    "load_facebook_vectors opens fastText's .bin files, and KeyedVectors.load a saved FastText's vectors"
)
_FOR_PHRASES = (
    "fastcbow.train(texts, phrases=1) joins pairs such as new_york, and model.tokenize(text) applies them"
)

_OUR_WAYS = {
    "Doc2Vec": _FOR_DOCUMENTS,
    "TaggedDocument": _FOR_DOCUMENTS,
    "FastText": _FOR_SUBWORDS,
    "Phrases": _FOR_PHRASES,
    "Phraser": _FOR_PHRASES,
    "FrozenPhrases": _FOR_PHRASES,
}
ADVICE = {name: f"fastcbow has no {name}: {way}" for name, way in _OUR_WAYS.items()}


def placeholder(name: str) -> type:
    """Return a class that can be imported and subclassed, and that raises the advice when it is used."""

    def refuse(*arguments: object, **options: object) -> None:
        raise NotImplementedError(ADVICE[name])

    return type(name, (), {"__doc__": ADVICE[name], "__init__": refuse, "load": staticmethod(refuse)})
