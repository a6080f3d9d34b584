"""What has changed between a stopped run and the one that is to resume it, in words for an error message."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping

from fastcbow.corpus import Corpus
from fastcbow.corpus.sources.protocol import Fingerprint
from fastcbow.network.stored import stored_options
from fastcbow.system import storage

from .job import Job


def changed_values(old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[str]:
    for name, value in new.items():
        if old[name] != value:
            yield f"{name} was {old[name]!r} and is {value!r}"


def changed_options(checkpoint: storage.Stored, job: Job, starting: Mapping[str, object]) -> Iterator[str]:
    """Compare a job's options with a checkpoint's. `starting` is the fingerprint of what the job starts from.

    What the user did not choose is not compared: the resumed run keeps the values that it began with.
    """
    yield from changed_values(dataclasses.asdict(stored_options(checkpoint)), job.fixed_options())
    for name, fingerprint in starting.items():
        if checkpoint.header["starting"][name] != fingerprint:
            yield f"{name} has changed"
    old_division = checkpoint.header.get("division")
    new_division = job.division()
    if old_division and new_division:
        yield from changed_values(old_division, new_division)
    elif old_division or new_division:
        yield f"deterministic was {bool(old_division)} and is {bool(new_division)}"


def changed_files(old: list[Fingerprint], new: list[Fingerprint]) -> Iterator[str]:
    for before, now in itertools.zip_longest(old, new):
        if before is None:
            yield f"{now['name']} was added"
        elif now is None:
            yield f"{before['name']} is missing"
        elif before["name"] != now["name"]:
            yield f"{now['name']} stands in place of {before['name']}"
        elif before["size"] != now["size"]:
            yield f"{now['name']} had {before['size']} bytes and has {now['size']}"
        elif before["sample"] != now["sample"]:
            yield f"the text of {now['name']} has changed"


def are_untouched(old: list[Fingerprint] | None, new: list[Fingerprint] | None) -> bool:
    """Return whether the files' times show that nothing has written to them. Older corpora have no times."""
    if not old or not new or any(changed_files(old, new)):
        return False
    return all(
        "times" not in before or (now["times"] and now["times"] == before["times"])
        for before, now in zip(old, new, strict=True)
    )


def corpus_checksums(corpus: Corpus) -> dict[str, int]:
    """Return what tells one encoded corpus from another."""
    arrays = {"tokens": corpus.tokens, "words": corpus.lexicon.words, "counts": corpus.lexicon.counts}
    if corpus.document_ends is not None:
        arrays["document_ends"] = corpus.document_ends
    checksums = {name: storage.checksum(array) for name, array in arrays.items()}
    return {"length": len(corpus.tokens), **checksums}


def is_same_corpus(old: Mapping[str, int], new: Mapping[str, int]) -> bool:
    """Compare two results of `corpus_checksums`. An earlier release's has fewer of them."""
    return old.items() <= new.items()
