"""What `import gensim` finds in a worker process. It replaces itself by the stand-in."""

from fastcbow.gensim.stand_in import stand_in_for_gensim

if __name__ == "gensim":
    stand_in_for_gensim()
