"""Modules under gensim's names that hold fastcbow's classes, for `patch` where gensim is absent."""

import importlib.machinery
import importlib.metadata
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import utils
from .callbacks import CallbackAny2Vec
from .fasttext import FastTextKeyedVectors, load_facebook_vectors
from .keyedvectors import KeyedVectors
from .sentences import MAX_WORDS_IN_BATCH, LineSentence, PathLineSentences, Text8Corpus
from .unavailable import placeholder
from .word2vec import Word2Vec

_VERSION = "4.4.0"  # the release whose interface the classes have
_FOLDER_FOR_WORKERS = str(Path(__file__).with_name("importable"))


def _contents() -> dict[str, dict[str, Any]]:
    """Return the names in each module. A package comes before its modules."""
    # Libraries import these beside Word2Vec, so they fail only when they are used.
    documents = {name: placeholder(name) for name in ("Doc2Vec", "TaggedDocument")}
    phrases = {name: placeholder(name) for name in ("Phrases", "Phraser", "FrozenPhrases")}
    fasttext = placeholder("FastText")
    return {
        "gensim": {"__version__": _VERSION},
        "gensim.utils": {
            "simple_preprocess": utils.simple_preprocess,
            "RULE_DEFAULT": utils.RULE_DEFAULT,
            "RULE_DISCARD": utils.RULE_DISCARD,
            "RULE_KEEP": utils.RULE_KEEP,
            "call_on_class_only": None,  # gensim's pickles name it, for an attribute that is dropped
        },
        "gensim.models": {
            "Word2Vec": Word2Vec,
            "KeyedVectors": KeyedVectors,
            "Doc2Vec": documents["Doc2Vec"],
            "FastText": fasttext,
            "Phrases": phrases["Phrases"],
        },
        "gensim.models.word2vec": {
            "Word2Vec": Word2Vec,
            "LineSentence": LineSentence,
            "PathLineSentences": PathLineSentences,
            "Text8Corpus": Text8Corpus,
            "MAX_WORDS_IN_BATCH": MAX_WORDS_IN_BATCH,
            "FAST_VERSION": 1,  # programs check that training is compiled
        },
        "gensim.models.keyedvectors": {"KeyedVectors": KeyedVectors, "Word2VecKeyedVectors": KeyedVectors},
        "gensim.models.callbacks": {"CallbackAny2Vec": CallbackAny2Vec},
        "gensim.models.doc2vec": documents,
        "gensim.models.phrases": phrases,
        "gensim.models.fasttext": {
            "FastText": fasttext,
            "FastTextKeyedVectors": FastTextKeyedVectors,
            "load_facebook_vectors": load_facebook_vectors,
        },
    }


class _Distribution(importlib.metadata.Distribution):
    """What `importlib.metadata.version("gensim")` reads. node2vec asks for it."""

    def read_text(self, filename: str) -> str | None:
        return f"Name: gensim\nVersion: {_VERSION}\n" if filename == "METADATA" else None

    def locate_file(self, path: Any) -> Any:
        return Path(__file__).parent / path


class _DistributionFinder(importlib.metadata.DistributionFinder):
    def find_spec(self, *arguments: Any, **options: Any) -> None:
        """Find no module: they are in `sys.modules` already."""

    def find_distributions(self, context: Any = None) -> list[importlib.metadata.Distribution]:
        # A list of all that is installed does not get it, since it is not installed.
        return [_Distribution()] if context and context.name == "gensim" else []


def stand_in_for_gensim() -> Callable[[], None]:
    """Let `import gensim` and its usual forms succeed. Return a function that ends that."""
    contents = _contents()
    before = {name: sys.modules[name] for name in contents if name in sys.modules}
    for name, names in contents.items():
        module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None, is_package=True))
        vars(module).update(names)
        sys.modules[name] = module
        package, _, own_name = name.rpartition(".")
        if package:
            setattr(sys.modules[package], own_name, module)
    finder = _DistributionFinder()
    sys.meta_path.append(finder)
    sys.path.insert(1, _FOLDER_FOR_WORKERS)  # before a gensim that is installed but does not import

    def undo() -> None:
        sys.meta_path.remove(finder)
        sys.path.remove(_FOLDER_FOR_WORKERS)
        for name in contents:
            sys.modules.pop(name, None)
        sys.modules.update(before)

    return undo
