"""Train on a file with fastcbow or gensim, and write no vectors. It takes the arguments that `time_peer` gives."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    system, corpus, _, given = sys.argv[1:]
    options = json.loads(given)
    if system == "gensim":
        from gensim.models import Word2Vec

        words = len(Word2Vec(corpus_file=corpus, **options).wv)
    else:
        import fastcbow

        words = len(fastcbow.train(Path(corpus), preset="classic", tokenizer="whitespace", **options).vectors)
    print(f"{words:,} words")
    print(json.dumps({}))  # it times no phases of its own
