"""Files, and documents from distributed rows."""

import contextlib
import errno
import json
import os
import tempfile
from pathlib import Path
from unittest import mock

import fixtures
import numpy as np
import reference
from checks_containers import BACKENDS
from checks_objects import ATTRIBUTES, built_attributes
from fixtures import edited
from support import built

from kernelproof import check
from physkern import io, math
from physkern.engines import PhysObj


def through_a_file(text):
    """Saves over an older private file through a link, and then fails to save twice."""
    with tempfile.TemporaryDirectory() as name:
        path, link = Path(name, "state.json"), Path(name, "latest.json")
        io.save(path, np.ones(3))
        path.chmod(0o600)
        link.symlink_to(path)
        with path.open() as reader:
            io.save(link, io.loads(text))
            assert json.load(reader)["tensor"]["data"] == [1, 1, 1], "the old file was written over in place"
        for target, obj in [(path, np.array([np.nan])), (name, np.ones(3))]:
            with contextlib.suppress(ValueError, FileExistsError):
                io.save(target, obj)
        assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
        assert sorted(Path(name).iterdir()) == [link, path]
        assert io.load(str(path), PhysObj) == io.loads(text)
        return reference.canonical(path.read_text())


@check(kernel=through_a_file, reference=reference.canonical, timed=False, reproducible=True)
def atomic_save(data):
    return {"text": fixtures.OBJECT}


def onto_a_full_disk(text):
    """The whole draft must reach the disk before it takes the old file's place, and must go if it cannot."""
    obj, synced = io.loads(text), []

    def fail(descriptor):
        synced.append(os.fstat(descriptor).st_size)
        raise OSError(errno.ENOSPC, "no space")

    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "state.json")
        path.write_text("old")
        try:
            with mock.patch("os.fsync", fail):
                io.save(path, obj)
        finally:
            assert synced == [len(io.dumps(obj))]
            assert list(Path(name).iterdir()) == [path] and path.read_text() == "old"


@check(kernel=onto_a_full_disk, raises=OSError, match=r"no space.*state\.json", reproducible=True)
def failed_save_keeps_the_old_file(data):
    return {"text": fixtures.OBJECT}


def scaled_and_added(a, b, factor):
    return reference.canonical(io.dumps(io.loads(a) * factor + io.loads(b)))


@check(kernel=scaled_and_added, reference=reference.scaled_and_added, reproducible=True)
def billion_elements(data):
    a = (
        fixtures.SPARSE.replace("u8", "f64")
        .replace("[2,3]", "[1000,1000,1000]")
        .replace("[1,5]", "[7,999999999]")
    )
    return {"a": a, "b": a.replace("[7,999999999]", "[7,8]").replace("[7,9]", "[-17.5,0.1]"), "factor": 2.5}


def from_parts(text, comm):
    written = io.dumps(math.scatter(built(reference.tree(text)), comm), comm=comm)
    assert (written is None) == (comm.rank > 0)
    return written and reference.canonical(written)


@check(
    kernel=from_parts,
    reference=reference.canonical,
    params=[
        {"scalar": ["f32", "complex_f64", "usize", "i128"], "backend": BACKENDS, "shape": [(11, 2, 3)]},
        {"scalar": ["f64"], "backend": BACKENDS, "shape": [(1,), (2, 5), (5000,)]},
    ],
    distributed=True,
    reproducible=True,
)
def document_from_parts(data, scalar, backend, shape):
    return {
        "text": fixtures.document(
            backend, scalar, shape, fixtures.random_elements(data, scalar, np.prod(shape))
        )
    }


def saved_from_parts(text, comm):
    document = reference.tree(text)
    if "tensor" in document:
        part = np.asarray(math.scatter(built(document), comm))
    else:
        part = built_attributes(document, lambda column: math.scatter(column, comm))
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "whole.json")
        io.save(path, part, comm=comm)
        assert path.exists() == (comm.rank == 0)
        return None if comm.rank else reference.canonical(path.read_text())


@check(
    kernel=saved_from_parts,
    reference=reference.canonical,
    params={"case": ["object", "core", "empty", "array"]},
    distributed=True,
    timed=False,
    reproducible=True,
)
def file_from_parts(data, case):
    return {"text": {**ATTRIBUTES, "array": edited(fixtures.DENSE, "0,-2,4", "0.0,-2.0,4.0")}[case]}
