import json
import os
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from physkern import io
from physkern.engines import PhysObj
from physkern.math import Scalar, Tensor
from physkern.space import Geometry, Lattice


@st.composite
def tensors(draw, shapes=None):
    scalar = draw(st.sampled_from(Scalar))
    if scalar.is_integer:
        elements = st.integers(scalar.min, scalar.max)
    else:
        elements = arrays.from_dtype(scalar.dtype, allow_nan=False, allow_infinity=False)
    values = draw(arrays.arrays(scalar.dtype, shapes or arrays.array_shapes(max_side=3), elements=elements))
    return Tensor(values, scalar, backend=draw(st.sampled_from(["dense", "sparse"])))


@st.composite
def objects(draw):
    columns = draw(st.dictionaries(st.text(max_size=5), tensors((2, 2)), max_size=3))
    return PhysObj(columns, id=draw(st.integers(0, 2**64 - 1)), comment=draw(st.text()))


def test_documents_that_pip_wrote_load_and_write_back_equal(shared_data):
    documents = json.loads((shared_data / "pip_json" / "fixtures.json").read_text())
    loaded = [io.loads(json.dumps(document)) for document in documents]
    assert [np.asarray(obj).tolist() for obj in loaded] == [
        [[1, 2], [3, 4]],
        [[0, 2], [0, -4]],
        [[2, 1], [3, 4]],
    ]
    for obj, document in zip(loaded, documents, strict=True):
        assert json.dumps(json.loads(io.dumps(obj)), sort_keys=True) == json.dumps(document, sort_keys=True)
    assert json.loads(io.dumps(Lattice.shuffled(Geometry((2, 2)), [1, 2, 3, 4], seed=17))) == documents[2]


@given(tensors())
def test_a_tensor_comes_back_bit_for_bit(tensor):
    back = io.loads(io.dumps(tensor))
    assert (back, back.backend) == (tensor, tensor.backend)
    assert repr(back.buffer.tolist()) == repr(tensor.buffer.tolist())


@given(objects())
def test_an_object_comes_back_with_any_text_in_it(obj):
    assert io.loads(io.dumps(obj)) == obj
    assert io.loads(json.dumps(json.loads(io.dumps(obj)), indent=1, sort_keys=True)) == obj


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_random_bits_come_back(dtype):
    values = np.frombuffer(np.random.default_rng(1).bytes(1 << 20), dtype)
    values = values[np.isfinite(values)]
    assert np.asarray(io.loads(io.dumps(values))).tobytes() == values.tobytes()


def with_reals(data):
    return io.dumps(np.array([0.5])).replace("[0.5]", data)


@pytest.mark.parametrize("data", ["[true]", "[false]", "[null]", '["1"]', "[{}]", "[[1]]", "1", "[1e999]"])
def test_only_an_array_of_finite_numbers_gives_reals(data):
    with pytest.raises(ValueError, match=r"^\$\.tensor\.data"):
        io.loads(with_reals(data))


@given(st.from_regex(r"-?(0|[1-9][0-9]{0,40})(\.[0-9]{1,40})?([eE][-+]?[0-9]{1,2})?", fullmatch=True))
def test_a_real_is_rounded_as_python_rounds_it(number):
    assert np.asarray(io.loads(with_reals(f"[{number}]"))).item().hex() == float(number).hex()


TEXTS = [
    io.dumps(
        PhysObj({"r": [1.5, 2], "z": Tensor([[1j], [0]], "complex_f32", backend="sparse")}, label="a:b")
    ),
    io.dumps(Lattice(Geometry([2]), [1, 2], (17, "pcg64"))),
    io.dumps(Tensor([2**100, -1])),
]


def strict_parse(text):
    def members(pairs):
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    return json.loads(text, object_pairs_hook=members, parse_constant=pytest.fail)


@given(st.sampled_from(TEXTS), st.randoms(use_true_random=True))
def test_damaged_text_is_refused_or_read_for_what_it_says(text, random):
    for _ in range(40):
        start, source = random.randrange(len(text)), random.randrange(len(text))
        patch = random.choice(
            ["", "null", "-", "0", "[", "\\", '"', text[source : source + random.randrange(20)]]
        )
        damaged = text[:start] + patch + text[start + random.randrange(4) :]
        try:
            obj = io.loads(damaged)
        except ValueError as error:
            assert str(error).startswith(("$", "line "))
        else:
            assert strict_parse(damaged).keys() == strict_parse(io.dumps(obj)).keys()


def test_a_billion_sparse_elements_take_under_a_megabyte(tmp_path):
    path = tmp_path / "huge.json"
    io.save(path, Tensor.from_entries([10**9], [7, 10**9 - 1], [1.25, -3.5]))

    def cycle():
        tensor = io.load(path)
        io.save(path, tensor * 2.0 + tensor)

    cycle()  # compiles
    tracemalloc.start()
    try:
        cycle()
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()
    assert json.loads(path.read_text())["tensor"]["values"] == [11.25, -31.5]


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_an_interrupted_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    io.save(tmp_path / "state.json", np.ones(2))
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        io.save(tmp_path / "state.json", np.zeros(2))
    assert [np.asarray(io.load(path)).tolist() for path in tmp_path.iterdir()] == [[1, 1]]
