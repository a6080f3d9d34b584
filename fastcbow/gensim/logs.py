"""The logger of `Word2Vec`. It has gensim's name, so that a program's set-up of logging keeps working."""

import logging

logger = logging.getLogger("gensim.models.word2vec")
