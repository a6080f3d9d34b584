"""Small models, of our class or of gensim's."""

from tests.samples import zipf_lines

LINES = zipf_lines(3000, 60)
SMALL = {"vector_size": 10, "min_count": 1, "workers": 1, "epochs": 2}


def untrained(kind, corpus=LINES, **options):
    model = kind(**SMALL | options)
    model.build_vocab(corpus)
    return model


def train(model, corpus, **options):
    return model.train(corpus, **{"total_examples": model.corpus_count, "epochs": model.epochs, **options})


class Stream:
    """Sentences that are read anew on each pass."""

    def __init__(self, lines):
        self.lines = lines

    def __iter__(self):
        return iter(self.lines)
