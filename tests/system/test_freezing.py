"""PyInstaller and its kind pack only the modules that import statements lead to."""

import modulefinder

import pytest

import fastcbow
import fastcbow.gensim
from tests.samples import ROOT


@pytest.mark.parametrize("package", [fastcbow, fastcbow.gensim], ids=lambda package: package.__name__)
def test_import_statements_lead_to_every_public_name(package):
    finder = modulefinder.ModuleFinder(path=[str(ROOT)])
    finder.import_hook(package.__name__)
    assert {getattr(package, name).__module__ for name in package.__all__} <= finder.modules.keys()
