"""A folder that `patch` puts on `sys.path` where gensim is absent.

The worker processes of multiprocessing and joblib inherit that path and not the imported modules. Through it, they
can import a library that imports gensim, as node2vec's workers do.
"""
