"""The documents of Tensor, Matrix, VectorList and the structured matrices."""

from typing import Any, Literal

import msgspec

from physkern.math.container import Container
from physkern.math.matrix import Matrix
from physkern.math.scalars import Scalar
from physkern.math.storage import RawStorage, checked_shape
from physkern.math.tensor import Tensor

from . import _numbers
from ._schema import VERSION, Strict, Version, at, decode, refusal


class BareMatrix(Matrix):
    """A Matrix that was read from a document of kind "matrix" or "matrix_sparse", and is written as one."""

    __slots__ = ()


class _Storage(Strict, tag_field="kind"):
    version: Version
    scalar: Scalar
    shape: _numbers.Shape


class _Dense(_Storage, tag="tensor"):
    data: msgspec.Raw


class _Sparse(_Storage, tag="tensor_sparse"):
    indices: msgspec.Raw
    values: msgspec.Raw


class _DenseMatrix(_Dense, tag="matrix"):
    pass


class _SparseMatrix(_Sparse, tag="matrix_sparse"):
    pass


class Document(Strict):
    backend: Literal["dense", "sparse"]
    tensor: _Dense | _Sparse


def read(text: bytes) -> Container:
    return build(decode(text, Document), Tensor, "$")


def read_matrix(text: bytes) -> Container:
    return _from_storage(decode(text, _DenseMatrix | _SparseMatrix), BareMatrix, "$")


def build(parsed: Document, cls: type[Container], place: str) -> Container:
    """The container of a parsed document that lies at `place`."""
    if (parsed.backend == "dense") != isinstance(parsed.tensor, _Dense):
        kind = parsed.tensor.__struct_config__.tag
        raise refusal(f"{place}.backend", f"{parsed.backend!r} contradicts the kind {kind!r}")
    return _from_storage(parsed.tensor, cls, f"{place}.tensor")


def _from_storage(storage: _Dense | _Sparse, cls: type[Container], place: str) -> Container:
    with at(f"{place}.shape"):
        shape = checked_shape(storage.shape)
        cls._check_rank(shape)
    if isinstance(storage, _Dense):
        return cls(_numbers.read_shaped(storage.data, storage.scalar, shape, f"{place}.data"), storage.scalar)
    indices = _numbers.read(storage.indices, Scalar.i64, f"{place}.indices")
    values = _numbers.read(storage.values, storage.scalar, f"{place}.values")
    with at(place):
        return cls.from_entries(shape, indices, values, storage.scalar)


def convert(result: Any, cls: type) -> Any:
    """What a document gave, as the class that the caller asked for."""
    if isinstance(result, Container) and issubclass(cls, RawStorage):
        with at("$"):
            construct: Any = getattr(cls, "from_dense", cls)  # structured matrices check their structure
            return construct(result)
    if not isinstance(result, cls):
        raise refusal("$", f"the document holds a {type(result).__name__}, not a {cls.__name__}")
    return result


def write(obj: Any, place: str = "$") -> dict[str, Any]:
    container = obj if isinstance(obj, Container) else Tensor(obj)
    return document(container, container.shape, arrays(container, f"{place}.tensor"), place)


def write_matrix(matrix: RawStorage) -> dict[str, Any]:
    container = Matrix(matrix)
    return _storage(container, "matrix", container.shape, arrays(container, "$"), "$")


def arrays(container: Container, place: str) -> dict[str, Any]:
    """The members that hold a container's elements."""
    name = "data" if container.backend == "dense" else "values"
    values = {name: _numbers.write(container.buffer, container.scalar, f"{place}.{name}")}
    return values if container.backend == "dense" else {"indices": container.stored_indices(), **values}


def document(like: Container, shape: tuple[int, ...], members: dict[str, Any], place: str) -> dict[str, Any]:
    """The document around `members`, for a container of this shape with the backend and scalar of `like`."""
    return {"backend": like.backend, "tensor": _storage(like, "tensor", shape, members, f"{place}.tensor")}


def _storage(
    like: Container, kind: str, shape: tuple[int, ...], members: dict[str, Any], place: str
) -> dict[str, Any]:
    if 0 in shape:
        raise refusal(f"{place}.shape", f"{list(shape)} has an extent below 1")
    kind += "" if like.backend == "dense" else "_sparse"
    return {"kind": kind, "version": VERSION, "scalar": like.scalar.value, "shape": shape, **members}
