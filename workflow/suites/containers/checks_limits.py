"""Both sides of each limit, and rare branches: a call, and the text of its result or of its error."""

import numpy as np

from kernelproof import check
from physkern import _arrays, math, mpi
from physkern.math import Matrix, Tensor, VectorList, container, elementwise


def outcome(call):
    try:
        result = call()
    except (TypeError, ValueError, IndexError, MemoryError, ZeroDivisionError) as error:
        return f"{type(error).__name__}: {error}"
    return str(result.tolist() if isinstance(result, np.ndarray) else result)


def huge(value=1.0, scalar=None):
    return Tensor.from_entries(2**60, [3], [value], scalar)


def unaligned(n):
    return np.zeros(8 * n + 1, np.uint8)[1:].view(float)


def written_through(out):
    with _arrays.contiguous(out) as buffer:
        buffer[...] = 1
    return buffer is out, buffer.flags.carray, out.tolist()


def filled_in(size, stored):
    """As if the limit were 4 elements."""
    usual, container.MAX_FILL = container.MAX_FILL, 4
    try:
        return Tensor.from_entries(size, np.arange(stored), np.ones(stored)).map(lambda x: x + 1).sum()
    finally:
        container.MAX_FILL = usual


def mapped_to(answer):
    result = Tensor(np.ones(2)).map(lambda _: answer)
    result[0] = 5
    return answer


def frozen(array):
    array.flags.writeable = False
    return array


def after_failed_division():
    out = np.array([7, 7], object)
    outcome(lambda: elementwise.divide(np.array([1, 1], object), np.array([1, 0], object), out))
    return out


def too_full(size):
    return f"MemoryError: this would fill in all {size} elements; call to_dense() first to allow it"


def out_of_range(value):
    return f"ValueError: n must be from 0 to 9223372036854775807, not {value}"


CALLS = {
    "integers": [
        *((lambda n=n: _arrays.integer("n", n), n) for n in (0, 2**63 - 1)),
        *((lambda n=n: _arrays.integer("n", n), out_of_range(n)) for n in (-1, 2**63)),
        (lambda: _arrays.integer("n", True), "TypeError: n must be an integer, not bool"),
    ],
    "reals": [
        (lambda: _arrays.finite("x", True), "TypeError: x must be a real number, not bool"),
        (lambda: _arrays.finite("x", "1"), "TypeError: x must be a real number, not str"),
        (lambda: _arrays.finite("x", 10**400), "ValueError: x must be finite, not inf"),
        (lambda: _arrays.positive("x", 5e-324), 5e-324),
        (lambda: _arrays.positive("x", 0), "ValueError: x must be positive, not 0.0"),
        (lambda: _arrays.non_negative("x", 0), 0.0),
        (lambda: _arrays.non_negative("x", -5e-324), "ValueError: x must not be negative, but is -5e-324"),
    ],
    "arrays": [
        (lambda: _arrays.as_array("a", np.ma.array([1.0])), "TypeError: a must not be a masked array"),
        (lambda: _arrays.as_array("a", [1j]), "TypeError: a must hold float64 values, not complex128"),
        (lambda: _arrays.as_array("a", [], dtype=int), []),
        (lambda: _arrays.as_array("a", [1], (None, 1)), "ValueError: a must have shape (any, 1), not (1,)"),
        (lambda: _arrays.as_array("a", [1], (2,)), "ValueError: a must have shape (2,), not (1,)"),
        (
            lambda: _arrays.check_finite("a", np.array([[1, np.inf]])),
            "ValueError: a must be finite, but holds inf at (0, 1)",
        ),
        (
            lambda: _arrays.check_out(np.ma.array([1.0]), (1,), float),
            "TypeError: out must be a NumPy array, not MaskedArray",
        ),
        (lambda: _arrays.check_out(frozen(np.ones(1)), (1,), float), "ValueError: out is read-only"),
        (lambda: _arrays.check_out(np.ones(1).view(np.memmap), (1,), float), None),
        (lambda: written_through(np.zeros(2)), (True, True, [1.0, 1.0])),
        (lambda: written_through(np.zeros(4)[::2]), (False, True, [1.0, 1.0])),
        (lambda: written_through(unaligned(2)), (False, True, [1.0, 1.0])),
    ],
    "layouts_that_are_copied": [
        (lambda: np.asarray(Tensor(np.ones((2, 3)).T)).flags.c_contiguous, True),
        (lambda: np.asarray(Tensor(unaligned(2))).flags.aligned, True),
    ],
    "shares_of_rows": [
        (lambda: mpi.split(7, 3), [0, 2, 4, 7]),
        (lambda: mpi.split(13, 3, 4), [0, 4, 8, 13]),
        (lambda: mpi.split(3, 2, 4), [0, 0, 3]),
    ],
    "filling_in": [
        (lambda: Tensor.zeros(2**27, backend="sparse")._filled_size(), 2**27),
        (lambda: Tensor.zeros(2**27 + 1, backend="sparse")._filled_size(), too_full(2**27 + 1)),
        (lambda: filled_in(4, 1), 5.0),
        (lambda: filled_in(5, 1), too_full(5)),
        (lambda: filled_in(6, 3), 9.0),
        (lambda: filled_in(7, 3), too_full(7)),
    ],
    "zeros_that_stay_implicit": [
        (lambda: (huge() / 0.5).buffer, [2.0]),
        (lambda: (huge(6) / 1).buffer, [6]),
        (lambda: (huge(6, "i128") * 2).buffer, [12]),
        (lambda: VectorList(huge(6).reshape((2, 2**59))).scale_each([2, 3]).buffer, [12]),
        (lambda: VectorList(huge().reshape((2, 2**59))).scale_each([2, 3]).buffer, [2.0]),
        (lambda: huge().map(lambda x: 3 * x).buffer, [3.0]),
        (lambda: Tensor([1, 2], backend="sparse").map(lambda x: x * len(x)).buffer, [2, 4]),
        (lambda: Tensor.from_coordinates(3, [[1], [2]], [4, 5]).stored_indices(), [1, 2]),
        (lambda: VectorList([[1], [0], [2]], backend="sparse").scale_each([3, 4, 5]).buffer, [3, 10]),
    ],
    "largest_shapes": [
        (lambda: Tensor.zeros((1, 2**63 - 1), backend="sparse").size, 2**63 - 1),
        (lambda: Tensor.zeros((1,) * 32).ndim, 32),
        (
            lambda: huge().get_flat(1 - 2**63),
            f"IndexError: flat index {1 - 2**63} is out of range for {2**60} elements",
        ),
    ],
    "scalars_of_values": [
        (lambda: Tensor.full(2, np.float32(3)).scalar, "f32"),
        (lambda: Tensor([np.float32(2**62)]).scalar, "f32"),
        (lambda: Tensor([-1, 2**127 - 1]).scalar, "i128"),
        (lambda: Tensor([2**53 + 1, 2.0], "i64").buffer, [2**53 + 1, 2]),
        (lambda: (Tensor([1, 2], "isize") + np.arange(4)[::2]).buffer, [1, 4]),
        (lambda: (Tensor([1], "u128") + np.array([2], object)).buffer, [3]),
        (
            lambda: Tensor([1], "u128") + np.array([-2], object),
            "ValueError: -2 does not fit u128 (element 0)",
        ),
        (lambda: np.ones(2) @ Matrix(np.eye(2)), [1.0, 1.0]),
    ],
    "values_that_do_not_fit": [
        (lambda: math.cast(2**256, "i8"), f"ValueError: {2**256} does not fit i8"),
        (lambda: math.cast(2**256 + 1, "i8"), "ValueError: an integer of 257 bits does not fit i8"),
        (lambda: math.cast(1e300, "i8"), "ValueError: 1e+300 does not fit i8"),
        (lambda: Tensor([1], "f32") * 3.4028236e38, "ValueError: 3.4028236e+38 does not fit f32"),
        (lambda: math.cast(np.ones(40_000, np.float16), "i8").sum(), 40_000),
    ],
    "integer_reductions_of_nothing": [
        (lambda: math.max_abs(np.zeros(2, int)), 0),
        (lambda: math.max_abs(np.zeros(0, int)), 0),
        (lambda: math.dot(np.zeros(0, int), np.zeros(0, int)), 0),
    ],
    "arrays_that_stay_as_they_were": [
        (lambda: mapped_to(np.ones(3)[:2]), [1.0, 1.0]),
        (lambda: mapped_to(frozen(np.ones(2))), [1.0, 1.0]),
        (after_failed_division, [7, 7]),
    ],
}


@check(
    kernel=lambda topic: [outcome(call) for call, _ in CALLS[topic]],
    reference=lambda topic: [str(expected) for _, expected in CALLS[topic]],
    params={"topic": list(CALLS)},
    timed=False,
)
def limits_and_rare_branches(data, topic):
    return {"topic": topic}


def notes_after_a_failure(comm):
    """The last rank fails. The others must raise too, and say where it began."""
    try:
        with _arrays.together(comm):
            _arrays.positive("x", comm.size - 1 - comm.rank)
    except ValueError as error:
        notes = getattr(error, "__notes__", [])
    else:
        notes = None
    return comm.allgather(notes) == [[f"Raised on rank {comm.size - 1}."]] * (comm.size - 1) + [[]]


def unequal_rows_are_refused(comm):
    odd_ones = np.ones((1, 3)), np.ones((1, 2), int)
    parts = [np.ones((1, 2)) if comm.rank else odd_one for odd_one in odd_ones]
    refused = ["differ in row shape or dtype" in outcome(lambda p=p: mpi.gather_rows(p, comm)) for p in parts]
    return refused == [comm.size > 1] * 2


def shares_are_even(comm):
    shares = comm.allgather(mpi.share(3 * comm.size, comm))
    return shares == [slice(3 * rank, 3 * rank + 3) for rank in range(comm.size)]


for kernel in (notes_after_a_failure, unequal_rows_are_refused, shares_are_even):

    @check(name=kernel.__name__, kernel=kernel, reference=lambda: True, distributed=True, timed=False)
    def no_inputs(data):
        return {}
