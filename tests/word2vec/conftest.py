import pytest

from fastcbow.engine import Engine
from fastcbow.gensim import trainer


@pytest.fixture
def engines(monkeypatch):
    """The engines that `Word2Vec` has started."""
    started = []

    def watched(*arguments, **options):
        started.append(Engine(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(trainer, "Engine", watched)
    return started


@pytest.fixture
def trained_blocks(monkeypatch):
    """The block of each pass that `Word2Vec` has made."""
    blocks = []
    start = trainer.Trainer.start

    def watched(self, block, **options):
        blocks.append(block)
        return start(self, block, **options)

    monkeypatch.setattr(trainer.Trainer, "start", watched)
    return blocks
