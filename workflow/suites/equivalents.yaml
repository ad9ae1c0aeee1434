# Mutants of physkern that cannot change any result. docs/mutation.md explains the fields.

physkern/_jit.py:
  - before: < PARALLEL_WORK
    after: <= PARALLEL_WORK
    reason: The threshold only decides whether a job uses threads, and the bits do not depend on that.
  - before: 'PARALLEL_WORK = '
    reason: The threshold only decides whether a job uses threads, and the bits do not depend on that.
  - before: 'BYTES_PER_STEP = '
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - function: threaded.kernel
    after: '<= 2:'
    reason: It sets how many parts a job is cut into, and the bits do not depend on that.
  - function: threaded.kernel
    after: '< 3:'
    reason: It sets how many parts a job is cut into, and the bits do not depend on that.
  - function: threaded.kernel
    after: max(n, threads
    reason: It sets how many parts a job is cut into, and the bits do not depend on that.

physkern/math/casts.py:
  - function: convert
    after: scalar.min < values
    reason: A value on the bound takes the general path, which gives the same scalar.
  - function: convert
    after: values < scalar.max
    reason: A value on the bound takes the general path, which gives the same scalar.
  - function: convert
    after: abs(values) <= 2.0
    reason: A value on the bound takes the general path, which gives the same scalar.
  - before: abs(values) < 2.0**127
    fault: constant
    reason: The bound stays far below the largest f32, and both paths give the same scalar near it.
  - before: abs(values) < 2.0**127
    fault: f32
    reason: f32 holds 2^127 exactly.
  - after: array.size > PARALLEL_WORK
    reason: It chooses between two casts with the same result.
  - function: _narrow
    after: low < source[i]
    reason: A value on the bound takes the general path, which gives the same result.
  - function: _narrow
    after: source[i] < high
    reason: A value on the bound takes the general path, which gives the same result.
  - function: _narrow
    after: low <= source[i - 1]
    reason: Index -1 is the last element, so every element is still tested.
  - function: _narrow
    after: source[i - 1] <= high
    reason: Index -1 is the last element, so every element is still tested.
  - after: result[start:stop - 1]
    reason: The source gives the loop its length, so the same elements are written.
  - after: np.zeros(2, bool)
    reason: The extra room is never read.
  - after: array.dtype), 1)
    reason: The bounds still move inwards, and a value beyond them takes the general path.
  - after: scalar.max <= values <= scalar.max
    reason: The range only shrinks, and a value beyond it takes the general path, with the same result.
  - after: scalar.min <= values <= scalar.min
    reason: The range only shrinks, and a value beyond it takes the general path, with the same result.
  - after: max(source.max, target.min)
    reason: The range only shrinks, and a value beyond it takes the general path, with the same result.
  - after: min(source.min, target.max)
    reason: The range only shrinks, and a value beyond it takes the general path, with the same result.
  - after: '[target.max, target.max]'
    reason: The range only shrinks, and a value beyond it takes the general path, with the same result.
  - after: '[target.min, target.min]'
    reason: The range only shrinks, and a value beyond it takes the general path, with the same result.

physkern/math/container.py:
  - after: reshape(-2)
    reason: NumPy infers any negative extent.

physkern/math/distributed.py:
  - after: len(container) else 1
    reason: A container without rows has no indices to shift.

physkern/math/elementwise.py:
  - before: 'COMPILED_BYTES = '
    reason: It chooses between NumPy's loop and the compiled one, which give the same bits.
  - after: '> COMPILED_BYTES'
    reason: It chooses between NumPy's loop and the compiled one, which give the same bits.
  - before: 'STREAM_BYTES = '
    reason: It chooses between streamed and ordinary stores of the same values.
  - after: '> STREAM_BYTES'
    reason: It chooses between streamed and ordinary stores of the same values.
  - after: base is None or out.base
    reason: Contiguous arrays of one size, of which one owns its memory, coincide if they overlap.
  - after: array is out and
    reason: It skips a shortcut, and the next line gives the same answer.
  - after: a[start:stop - 1]
    reason: Another array gives the loop its length, so the same elements are read.
  - after: b[start:stop - 1]
    reason: Another array gives the loop its length, so the same elements are read.
  - after: (array, out) or array
    reason: More calls go to NumPy's loop, which gives the same bits.
  - after: head = max(
    reason: The head then covers the whole array, with ordinary stores of the same values.
  - after: range(head, tail - 1,
    reason: The step exceeds 1 and divides tail - head, so the loop has the same rounds.
  - after: a.nbytes % BYTES_PER_STEP
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.

physkern/math/lanes.py:
  - function: Lanes.fold
    after: == 1 else 2
    reason: The last two registers are folded with the lanes, by the same additions.
  - before: terminator.set_metadata
    fault: dropped_statement
    reason: Unrolling keeps the order of the additions.
  - after: '!= ''C'' and kind.dtype'
    reason: Every caller passes contiguous arrays of one dtype, so neither half is ever true.

physkern/math/packed.py:
  - after: mirror >= 0
    reason: The line runs only if mirror is not 0.
  - before: '_SMALL = '
    reason: It chooses between two ways to write the same values.
  - after: n >= _SMALL
    reason: It chooses between two ways to write the same values.
  - after: n < _SMALL
    reason: It only decides whether a mask is kept.
  - after: 'gap: int = 1'
    reason: Only the diagonal layout takes the default, and nothing reads its gap.

physkern/math/packed_product.py:
  - after: if image else 2
    reason: The extra row stays zero, and adds nothing.
  - after: free.nbytes % BYTES_PER_STEP
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.

physkern/math/products.py:
  - after: out.shape[1] <= 8
    reason: It chooses between two loops that add the same terms in the same order.
  - after: out.shape[1] < 9
    reason: It chooses between two loops that add the same terms in the same order.
  - after: out[row, j - 1] = 0
    reason: Index -1 is the last element, so the whole row is still cleared.
  - after: y[j - 1] = 0
    reason: Index -1 is the last element, so the whole row is still cleared.
  - after: 'len(layout.rows) <= '
    reason: If no row is empty, the kernel overwrites all the zeros.

physkern/math/reductions.py:
  - after: tops[k - 1] = top
    reason: Index -1 is the last element, so each block still has a place of its own.
  - after: 2.0**-81
    reason: The margin still holds, and scaling by a power of two is exact.
  - after: 2.0**91
    reason: The margin still holds, and scaling by a power of two is exact.
  - after: 2.0**-921
    reason: The margin still holds, and scaling by a power of two is exact.
  - after: 2.0**601
    reason: The margin still holds, and scaling by a power of two is exact.
  - after: 2.000000002**-80
    reason: The margin still holds, and scaling by a power of two is exact.
  - after: 2.000000002**-920
    reason: The margin still holds, and scaling by a power of two is exact.
  - after: smallest <= squares
    reason: The margin still holds, and scaling by a power of two is exact.
  - after: else 2 / rescue
    reason: The margin still holds, and scaling by a power of two is exact.
  - after: rounded_to_f32(2.0 ** (-80))
    reason: f32 holds this power of two exactly.
  - after: rounded_to_f32(2.0 ** 90)
    reason: f32 holds this power of two exactly.
  - after: squares <= 1
    reason: The sum here is tiny, infinite or NaN, never near 1.
  - after: squares < 2
    reason: The sum here is tiny, infinite or NaN, never near 1.
  - after: flat.min(initial=1)
    reason: A start of 1 gives -1, which loses to the maximum of at least 0.
  - function: _block_maxima
    after: (k + 2) * BLOCK
    reason: Every element is still seen, and seeing one twice leaves the maximum as it is.
  - function: _block_maxima
    after: block[i - 1]
    reason: Every element is still seen, and seeing one twice leaves the maximum as it is.
  - after: work=a.nbytes % BYTES_PER_STEP)
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - after: flat.nbytes % BYTES_PER_STEP
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.

physkern/math/rows.py:
  - after: count) + 2
    reason: The extra room is never read.
  - after: extent <= 2 ** 32
    reason: An index is less than its extent, so both types hold it.
  - after: extent < 2 * 32
    reason: An index is less than its extent, so both types hold it.
  - fault: dropped_term
    after: high = 0, len(starts)
    reason: The last start is the number of entries, so the search never passes it.

physkern/math/sparse.py:
  - after: prepend=-2
    reason: No index is negative, so the first one differs from either.
  - after: np.zeros(4, scalar.dtype)
    reason: The extra room is never read.

physkern/math/sparse_product.py:
  - before: 'work = '
    after: 'work = count / '
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - before: 'work = '
    after: 'count * (1 - '
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - before: 'work = '
    after: 'count * (2 + '
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - before: 'work = '
    after: count * (1)
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - before: 'work = '
    after: '% (inner or 1)'
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - before: 'work = '
    after: inner or 2
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - after: ) + 2, np.int64)
    reason: The extra node stays empty.

physkern/math/storage.py:
  - after: __array_priority__ = 101
    reason: Either priority is above that of NumPy's arrays.

physkern/math/streaming.py:
  - after: CHUNK = 9 * CACHE_LINE
    reason: It sets how many whole lines are stored at a time.
  - after: align=2
    reason: The source holds floats, so it is aligned to 2 bytes as well.
  - after: IntType(32)(2)
    reason: It changes only the hint that the store may bypass the cache.

physkern/math/structured.py:
  - function: StructuredMatrix.transpose
    after: self._mirror >= 0
    reason: The line runs only if the mirror is not 0.
  - after: sign >= 0
    reason: A sign is never 0.
  - after: place(n, i, j), 2
    reason: Only the sign of this number is used.
  - after: i >= j
    reason: An element of the diagonal is its own mirror image, or always zero.
  - after: n))[1]
    reason: The matrix is square.
  - after: return self._shape[1]
    reason: The matrix is square.
  - after: _new((1, 0)
    reason: Only the number of axes of this stand-in is used.
  - after: _new((0, 1)
    reason: Only the number of axes of this stand-in is used.

physkern/math/structures.py:
  - after: Upper(gap=0), 2
    reason: Only the sign of this number is used.
  - after: Upper(gap=1), -2
    reason: Only the sign of this number is used.

physkern/math/transposes.py:
  - after: _TILE = 33
    reason: The size of a tile only changes the order in which values are moved.
  - after: <= PARALLEL_WORK
    reason: It chooses between two ways to move the same values.
  - after: width >= 8 *
    reason: It chooses between two ways to move the same values.
  - after: width > 9 *
    reason: It chooses between two ways to move the same values.
  - after: _FEW_ROWS = 9
    reason: It chooses between two ways to move the same values.
  - after: <= _FEW_ROWS
    reason: It chooses between two ways to move the same values.
  - after: np.zeros(width + 2
    reason: The extra room is never read.

physkern/math/vectors.py:
  - after: squares <= 1
    reason: The sum here is tiny, infinite or NaN, never near 1.
  - after: squares < 2
    reason: The sum here is tiny, infinite or NaN, never near 1.
  - after: _SMALLEST_SQUARE <= squares
    reason: The margin still holds, and scaling by a power of two is exact.
  - after: else 2 / _RESCUE
    reason: The margin still holds, and scaling by a power of two is exact.
  - after: factor == 2
    reason: It skips a shortcut, and dividing by 1 is exact.
  - after: vectors[start:stop - 1]
    reason: Another array gives the loop its length, so the same elements are read.
  - after: factors[start:stop - 1]
    reason: Another array gives the loop its length, so the same elements are read.

physkern/mpi.py:
  - after: reshape(-2)
    reason: NumPy infers any negative extent.

physkern/space/_cells.py:
  - after: "SLACK = rounded_to_f32"
    reason: f32 holds a power of two exactly.
  - before: "MAX_DIGIT_BITS = "
    reason: A stable radix sort gives one order, whatever the width of its digits.
  - before: "STEPS_PER_KEY = "
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - after: "work=STEPS_PER_KEY / n"
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - after: "(math.prod(extents) + 1).bit_length"
    reason: At worst the sort covers one more bit, which is 0 in every key.
  - after: "(math.prod(extents)).bit_length"
    reason: At worst the sort covers one more bit, which is 0 in every key.
  - after: "// max(n.bit_length() + 1"
    reason: A stable radix sort gives one order, whatever the number of its passes.
  - after: "n.bit_length() + 2"
    reason: A stable radix sort gives one order, whatever the number of its passes.
  - after: "MAX_DIGIT_BITS)) or 2"
    reason: A stable radix sort gives one order, whatever the number of its passes.
  - after: "extents or [2]"
    reason: With no divided axis every particle is in cell 0, and an empty cell beside it adds no candidate.
  - after: "np.empty((positions.shape[1], 3))"
    reason: The third column is never read.
  - function: "_ends"
    after: "positions[i - 1, axis]"
    reason: Index -1 is the last row, so the loop still visits every particle.
  - after: "reshape(-2, 1)"
    reason: NumPy takes any negative extent as the one to infer.
  - after: "(2 << bits) - 1"
    reason: Digits that overlap by one bit sort into the same order, since the later pass decides.
  - after: "np.zeros(mask + 3"
    reason: The extra counter is never used.

physkern/space/_runs.py:
  - after: "depth > 2"
    reason: A periodic axis has one cell or at least four.
  - after: "depth - 1 if lo <= 0"
    reason: A row that wraps has lo = -1, or else lo >= 2, since its end cells are never grouped.
  - after: "depth - 1 if lo < 1"
    reason: A row that wraps has lo = -1, or else lo >= 2, since its end cells are never grouped.
  - after: "hints[2 * row - piece]"
    reason: It reads or writes another valid hint, and first_at_least gives the same answer for any hint from 0 up.
  - after: "hints[2 * row]"
    reason: It reads or writes another valid hint, and first_at_least gives the same answer for any hint from 0 up.
  - after: "= max(b + 2, 0)"
    reason: first_at_least gives the same answer for any hint from 0 up.
  - after: "= max(b, 0)"
    reason: first_at_least gives the same answer for any hint from 0 up.
  - after: "= max(b - 3, 0)"
    reason: first_at_least gives the same answer for any hint from 0 up.
  - after: "= max(b - 2, 1)"
    reason: first_at_least gives the same answer for any hint from 0 up.
  - before: "hints[2 * row + piece] = "
    fault: dropped_statement
    reason: The hints stay 0, and first_at_least gives the same answer for any hint from 0 up.
  - after: "count += b >= a"
    reason: It keeps empty runs too, for which there is room, and next_batch passes over them.
  - after: "return -2"
    reason: The caller only tests whether the key is negative.
  - after: "if c <= 0 else"
    reason: Here c is -1 or the extent, never 0.
  - after: "if c < 1 else"
    reason: Here c is -1 or the extent, never 0.
  - after: "hint + 9 < hi"
    reason: It takes the short cut less often, and the bisection gives the same answer.
  - after: "target < rising[hint + 8]"
    reason: It takes the short cut less often, and the bisection gives the same answer.
  - after: "target <= rising[hint] and"
    reason: It takes the short cut less often, and the bisection gives the same answer.
  - after: "hint == 0 and rising"
    reason: It takes the short cut less often, and the bisection gives the same answer.
  - after: "or rising[hint + 1] < target"
    reason: It takes the short cut less often, and the bisection gives the same answer.
  - after: "or rising[hint] < target"
    reason: It takes the short cut less often, and the bisection gives the same answer.
  - after: "for k in range(9)"
    reason: The ninth entry is known not to be below the target, so it adds 0.

physkern/space/_scan.py:
  - before: "REMEMBERED_BATCHES = "
    reason: A batch that is not remembered is measured again, with the same outcome.
  - after: "max(blocks, 2)"
    reason: A batch that is not remembered is measured again, with the same outcome.
  - after: "cursors[block], 1"
    reason: A batch that is not remembered is measured again, with the same outcome.
  - before: "STEPS_PER_PARTICLE = "
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - after: "n / STEPS_PER_PARTICLE"
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - after: "np.arange(blocks) // 8"
    reason: Any permutation of the blocks serves, since each writes to its own part of the result.
  - after: "np.arange(blocks) % 9"
    reason: Any permutation of the blocks serves, since each writes to its own part of the result.
  - after: "pairs.reshape(-2)"
    reason: NumPy takes any negative extent as the one to infer.
  - after: "len(pairs) > 1"
    reason: The flat array of pairs has an even length.
  - after: "np.empty((3 * rows, 2)"
    reason: The extra room is never used.
  - after: "np.empty((2 * rows, 3)"
    reason: The extra room is never used.
  - after: "while run <= count"
    reason: The extra round gets an empty batch, and breaks.
  - after: "used + end - begin >= memo"
    reason: It only gathers the coordinates of more batches than need them.
  - after: "used + end + begin > memo"
    reason: It only gathers the coordinates of more batches than need them.
  - after: "used + end > memo"
    reason: It only gathers the coordinates of more batches than need them.
  - after: "box[axis] / 5"
    reason: It only asks for the nearest image more often, which leaves a distance under half a box as it is.
  - after: "box[axis] / 4.000000004"
    reason: It only asks for the nearest image more often, which leaves a distance under half a box as it is.
  - after: ">= quarter) | (k < size)"
    reason: It only asks for the nearest image more often, which leaves a distance under half a box as it is.
  - after: "(k <= size)"
    reason: It only asks for the nearest image more often, which leaves a distance under half a box as it is.
  - after: "- origin) > quarter"
    reason: Two points a quarter from the origin are at most half a box apart, where both images are equally near.
  - function: "_gather"
    after: "in range(begin, end)"
    reason: The extra particle is the origin itself.
  - after: "len(point) == 4"
    reason: The length is a multiple of 3, so the more general loop below runs, and adds the same squares in the same order.
  - after: "range(0, len(point) - 1, 3)"
    reason: The length is a multiple of 3, so the range is the same.
  - after: "if carry else 0.0)"
    reason: Either zero plus a square is that square.

physkern/space/neighbors.py:
  - after: "np.zeros((len(self._ids), 2))"
    reason: Every coordinate is 0, and a Scan has room for three axes.
  - after: "self._box[:2]"
    reason: Every coordinate is 0, and a Scan has room for three axes.
  - function: "CellList.candidates"
    after: "1.000000001"
    reason: Every squared distance is 0, which stays between the bounds.
  - after: "rows, 1))"
    reason: Any finite number hides a dead particle from the test.

physkern/space/boxes.py:
  - after: "np.zeros(2, np.bool_)"
    reason: The second flag is never used.
  - after: "work=r.size % 2"
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - after: "work=r.size // 3"
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - after: "r, 1) if moves.size"
    reason: Any finite number hides an unmoved particle from the test.
  - after: "reshape(2, -2)"
    reason: NumPy takes any negative extent as the one to infer.
  - after: "reshape(-2)"
    reason: NumPy takes any negative extent as the one to infer.
  - after: "lo if x <= lo else hi"
    reason: A coordinate on lo is no stray, so it does not get here.
  - function: "_fold"
    after: "x >= hi"
    reason: A coordinate on hi is never folded.

physkern/space/laplace.py:
  - before: "HALO_TAGS = "
    reason: Sender and receiver post their two halos in the same order, which MPI keeps, so any tags serve.
  - after: "_fill_rows(out, u, 1, len(u), "
    reason: It also fills the last row, which is overwritten once the halos have come.
  - after: "u[row + 1 : row + 3]"
    reason: Only row 1 of the result is used, and rows 0 to 2 that it reads are the same.
  - after: "[below, u[row : row + 2], above]"
    reason: Only row 1 of the result is used, and rows 0 to 2 that it reads are the same.
  - after: "three, 1, 3,"
    reason: Only row 1 of the result is used, and rows 0 to 2 that it reads are the same.
  - after: "first > last"
    reason: With first = last there are no elements to fill.
  - after: "= (last) * row"
    reason: first is 0, or else it is 1 and the extra last row is overwritten or never used.
  - after: "work=count % 2"
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - after: "work=count // 3"
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - before: "_TILE = "
    reason: Each element gets the same terms, wherever the stretches are cut.
  - before: "skew = "
    reason: Each element gets the same terms, wherever the stretches are cut.
  - before: "mend = "
    reason: Both ways give the ends of a line the same terms.

physkern/space/geometry.py:
  - after: "initial=1)"
    reason: Both are below the limit.

physkern/random/_bits.py:
- before: BLOCK = 512
  reason: A block's size does not move the bits, and ChaCha's scratch still holds 65 blocks.
- after: IntType(129)
  reason: The product fits in 128 bits.
- after: args[1].type
  reason: Both arguments are uint64.
- after: rounded_to_f32(2.0 ** (-53))
  reason: f32 holds 2⁻⁵³ exactly.

physkern/random/_box_muller.py:
- after: range(2, len(coefficients) - 1, 2)
  reason: There are ten coefficients, so the last k is 8 either way.
- after: rounded_to_f32(2.0 ** (-54))
  reason: f32 holds 2⁻⁵⁴ exactly.

physkern/random/_generators.py:
- after: SCRATCH = (33,
  reason: The extra room is never used.
- after: BLOCK // 8 + 9
  reason: The extra room is never used.
- after: blocks <= 3
  reason: The width only pads the blocks to whole vectors; it stays from `blocks` to 72.
- after: blocks < 4
  reason: The width only pads the blocks to whole vectors; it stays from `blocks` to 72.
- after: (blocks + 8) & ~7
  reason: The width only pads the blocks to whole vectors; it stays from `blocks` to 72.
- after: quarter - 2 * slant
  reason: -2 and 2 are equal modulo 4.
- after: (end + 16) // 16
  reason: At most one more block is made, and never read. 65 is still the most.
- after: u64(18446744069414584321)
  reason: Bit 0 adds the span to the product's low half, and so cannot carry or cross a threshold that is a multiple of 2³².
- after: for k in range(5)
  reason: xoshiro reads only the first four words.
  function: master_state

physkern/random/_laws.py:
- before: 'offset: float'
  reason: Each law that reads this field sets it.
  function: Law
- before: 'scale: float'
  reason: Each law that reads this field sets it.
  function: Law
- before: 'low: u64'
  reason: Each law that reads this field sets it.
  function: Law
- before: 'span: u64'
  reason: Each law that reads this field sets it.
  function: Law
- before: 'one: u64'
  reason: Each law that reads this field sets it.
  function: Law

physkern/random/distances.py:
- after: rounded_to_f32(2.0 ** 53)
  reason: f32 holds 2⁵³ exactly.

physkern/random/indexed.py:
- before: DRAW_WORK = 8
  reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
- after: if low > n or
  reason: At low = n the second test accepts, since 2⁶⁴ mod n is below n.

physkern/random/lattice.py:
- before: _FEW_WEIGHTS = 32
  reason: It chooses between two searches with the same result.
- after: len(ends) >= _FEW_WEIGHTS
  reason: It chooses between two searches with the same result.
- after: doubt = ends[-1] / (
  reason: A wider margin only sends more tickets to the walk, which defines the result.
- after: len(ends) / 2.0
  reason: A wider margin only sends more tickets to the walk, which defines the result.
- after: 2.0**51
  reason: A wider margin only sends more tickets to the walk, which defines the result.
- after: 2.000000002**-51
  reason: A wider margin only sends more tickets to the walk, which defines the result.
- after: 2.0**-52
  reason: The margin stays at or above n × 2⁻⁵² of the sum, which bounds the roundings of walk and running sum together.
- after: rounded_to_f32(len(ends) *
  reason: The margin stays at or above n × 2⁻⁵² of the sum, which bounds the roundings of walk and running sum together.
- after: rounded_to_f32(2.0 ** (-51))
  reason: The margin stays at or above n × 2⁻⁵² of the sum, which bounds the roundings of walk and running sum together.
- after: doubt = ends[-2]
  reason: Only a ticket near an end before the last is in doubt, and its roundings scale with that end.
- after: reshape(-2)
  reason: reshape takes any negative extent as the one to work out.
- after: range(0, len(values) - 1, BLOCK)
  reason: It drops at most the last swap, of element 0 with itself.

physkern/random/stateful.py:
- after: out.itemsize <= 5
  reason: No integer type has five bytes.
- after: work=3 * out.size
  reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.

physkern/random/vectors.py:
- after: np.empty((3, len(scale)))
  reason: The extra room is never used.
- after: rounded_to_f32(1 / len(spacing))
  reason: Below 2⁴⁸ rows the root moves by less than ½, or in one dimension only up, where a longer side changes no site.
- after: 1.000000001 / len(spacing)
  reason: Below 2⁴⁸ rows the root moves by less than ½, or in one dimension only up, where a longer side changes no site.
- after: first, 0.0, sigma
  reason: A site's coordinate, +0.0 at least, is added afterwards, which makes either zero +0.0.

physkern/models/_bonds.py:
- before: "AHEAD = "
  reason: It sets how far ahead partners are prefetched, and pads them to match.
- before: "_FAR = "
  reason: It only decides whether partners are prefetched.
- before: "self.scattered = "
  after: "pairs[:, 1]) "
  reason: It only decides whether partners are prefetched.
- after: minlength=n + 3
  reason: The extra room is never used.

physkern/models/_forces.py:
- before: _TILE = 96
  reason: A tile holds whole particles, and each adds its bonds in the order of the list.
- after: rounded_to_f32(2.0 ** (-52))
  reason: f32 holds 2⁻⁵² exactly.
- before: prefetch(
  reason: A prefetch is a hint to the cache.

physkern/models/integrators.py:
- before: _TILE = 64
  reason: Each particle takes the same step in any tile.
- before: _VALUES_PER_STEP = 2
  reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
- after: r.size % _VALUES_PER_STEP
  reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.

physkern/models/networks.py:
- before: _STEPS_PER_PAIR = 8
  reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
- after: len(self) / _STEPS_PER_PAIR
  reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
- after: max(initial=-2)
  reason: Any negative number is below every count of particles.
- after: min(initial=1)
  reason: Only a negative minimum matters.
- after: (bits != bits[:1])
  reason: The column is then kept whole, and gives each pair the same value.

physkern/models/observers.py:
- after: elif dim == 3
  reason: Two dimensions then take the general loop, which adds the same terms in the same order.

physkern/models/thermostat.py:
- before: work = len(p)
  reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.

physkern/engines/_keytable.py:
  - before: "_AHEAD = 12"
    reason: It sets how far ahead keys are prefetched.
  - function: _home
    after: ">> 32"
    reason: Home slots then lie in the table's first half. Every operation shares them, and ids do not depend on slots.
  - function: _hash_all
    after: "state = np.uint64(1)"
    reason: Another starting value gives another hash of the same key, and ids do not depend on the hash.
  - function: _hash_all
    after: "(state + np.uint64(keys[row, k]) - np.uint64(1)) *"
    reason: It only mixes the hash differently, and ids do not depend on the hash.
  - function: _hash_all
    after: "(state + np.uint64(keys[row, k])) *"
    reason: It only mixes the hash differently, and ids do not depend on the hash.
  - function: _hash_all
    after: "(state - np.uint64(keys[row, k])"
    reason: It only mixes the hash differently, and ids do not depend on the hash.
  - function: _hash_all
    after: "+ np.uint64(2))"
    reason: It only mixes the hash differently, and ids do not depend on the hash.
  - function: _hash_all
    after: "11400714819323198486"
    reason: It only mixes the hash differently, and ids do not depend on the hash.
  - function: _hash_all
    before: "state ^ (state >> np.uint64(32))"
    after: ") * np.uint64("
    reason: It only mixes the hash differently, and ids do not depend on the hash.
  - function: _hash_all
    after: "state >> np.uint64(34)"
    reason: A tag of 30 bits still fits its slot, and keys with equal tags are compared in full.
  - function: _probe
    before: "prefetch("
    fault: dropped_statement
    reason: A prefetch is a hint to the cache.
  - function: _probe
    before: "prefetch("
    after: "min(row, last)"
    reason: It prefetches for another key of the batch.
  - function: _probe
    after: "row + 3 * _AHEAD"
    reason: It prefetches for another key of the batch.
  - function: _probe
    after: "last, width = len(keys) - 2,"
    reason: "`last` only picks what to prefetch, and the id found there in place of a tag also has a home in the table."
  - function: find
    after: "ids[start:stop - 1]"
    reason: The view's length is never used, and its last element is still the same one of the whole array.
  - function: with_room
    before: "needed = entries + entries // 2"
    fault: dropped_term
    reason: It only sets the spare room. The table stays longer than the entries, so a probe ends.
  - function: with_room
    after: "entries + entries % 2"
    reason: It only sets the spare room. The table stays longer than the entries, so a probe ends.
  - function: with_room
    after: "entries + entries // 3"
    reason: It only sets the spare room. The table stays longer than the entries, so a probe ends.
  - function: with_room
    after: "2 << needed.bit_length()"
    reason: A table twice as large holds the same keys.

physkern/engines/_sumtree.py:
  - before: "_BATCH = 64"
    reason: Each ticket goes down the tree by itself, whatever the size of its batch.
  - function: build
    after: "level = 2 <<"
    reason: More leaves of weight 0 own no ticket.
  - function: first_ticket
    after: "while node >= 1"
    reason: The root then adds tree[0], which is always 0.
  - function: first_ticket
    after: "while node > 2"
    reason: Node 2 is a left child, which adds nothing.
  - function: owners
    after: "nodes[k - 1], rest[k] = 1,"
    reason: Index -1 is the last, so every node is still set to 1.

physkern/engines/interactions.py:
  - before: "_PROBE_WORK = "
    reason: The size of a job only decides whether it uses threads.
  - function: Interactions.__init__
    after: "np.zeros(2, np.int64)"
    reason: An empty table of two slots is spare capacity.
  - function: Interactions.__init__
    after: "np.empty(1, dtype)"
    reason: A spare payload lies past `_end`, and the first insertion replaces the array.
  - function: Interactions.insert
    after: "-len(rows) - 2"
    reason: One more free id is offered than the keys can take.
  - function: Interactions.insert
    after: "-len(rows) - 1 - 1"
    reason: One more free id is offered than the keys can take.
  - function: Interactions.apply
    after: "len(nodes) >= BLOCK"
    reason: It only decides which thread changes the single block.
  - function: Interactions._reserve
    fault: comparison
    reason: At equality the arrays are copied or grown sooner than they need be, with the same contents.
  - function: Interactions._reserve
    after: "3 * capacity"
    reason: It only sets the spare capacity.

physkern/engines/selection.py:
  - function: WeightedSelector.select_many
    after: "np.where(past, 1,"
    reason: The owner of a ticket past the end is overwritten with -1.
  - function: WeightedSelector.update
    after: ">= INT64_MAX"
    reason: At equality nothing wraps, so the exact sum and the tree's root agree.
  - function: WeightedSelector._rank
    after: "return 1 if"
    reason: The offsets that the rank gives are used only with a communicator.
  - function: WeightedSelector._tickets_of
    after: "return 1, 0"
    reason: Where a run of no tickets starts makes no difference.
  - function: WeightedSelector._owners
    before: "work = "
    reason: The size of a job only decides whether it uses threads.
  - function: _exact_sum
    after: "< INT64_MAX"
    reason: Both branches give the exact sum at equality.
  - function: _exact_sum
    after: "initial=1"
    reason: A larger bound can only choose the other branch, which is exact too.

physkern/io/_numbers.py:
  - before: "_PIECE = "
    reason: An array is only ever cut between elements, and the pieces are joined again.
  - function: _pieces
    after: "search(text, start)"
    reason: An array is only ever cut between elements, and the pieces are joined again.
  - function: read
    id: "1c4f972b09"
    reason: The line before always raises, since an array with a bad piece is bad as a whole.
  - function: write
    after: "reshape(-2"
    reason: NumPy takes any negative extent for the unknown one.
  - function: _singles
    after: "2 * 28 - 1"
    reason: The mask 55 passes every tie. What else it passes is 8 or more f64 steps from a tie, so one step cannot change its rounding.

physkern/io/_schema.py:
  - function: _colons
    after: 'text.count(b":", 1,'
    reason: A document that has been parsed does not start with a colon.
  - function: _colons
    after: 'text.rfind(b":") + 2'
    reason: The byte after the last colon is no colon.
  - function: _colons
    fault: dropped_term
    reason: Both counts that are compared lose just their last colon.

physkern/io/networks.py:
  - function: _build
    after: "(-2, 2)"
    reason: NumPy takes any negative extent for the unknown one.

physkern/stencils/_geometry.py:
  - function: Geometry.curl
    before: "counterclockwise = "
    fault: f32
    reason: The value is 1 or -1, which f32 holds exactly.
  - function: Geometry.curl
    after: "self.sign[edge] / (2 * end - 1)"
    reason: To divide by 1 or -1 is to multiply by it.
  - function: Geometry.curl
    after: "reshape(2, -2)"
    reason: NumPy takes any negative extent for the unknown one.
  - function: Geometry.cells_to_edges
    after: "1 - side], 2)"
    reason: A boundary edge has one weight, which is divided by itself.

physkern/stencils/columns.py:
  - after: "-2)"
    before: "-1)"
    fault: off_by_one
    function: "[nc]u*"
    reason: NumPy takes any negative extent for the unknown one.
  - function: "_[nc]u*"
    after: "field[start:stop - 1]"
    reason: The view's length is never used, and its last element is still the same one of the whole array.
  - function: _nudge
    after: "target[start:stop - 1]"
    reason: The view's length is never used, and its last element is still the same one of the whole array.
  - function: _nudge
    after: "mask[start:stop - 1]"
    reason: The view's length is never used, and its last element is still the same one of the whole array.
  - before: "_STEPS_PER_DIVISION = "
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.

physkern/stencils/_stencil.py:
  - before: "prefetch_row("
    fault: dropped_statement
    reason: A prefetch is a hint to the cache.
  - before: "VECTOR_LEVELS"
    reason: It chooses between loops that add the same terms in the same order.
  - before: "LOOKAHEAD = "
    reason: It sets how far ahead rows are prefetched.
  - function: Stencil.__init__
    after: "np.arange(rows + 2)"
    reason: A start past the last row's end is never read.
  - after: "ahead = min(row, stop - 1)"
    reason: It prefetches for another row of the same part.
  - after: "ahead = min(row + LOOKAHEAD, stop - 2)"
    reason: It prefetches for an earlier row, or for none.
  - after: "range(starts[ahead] + 1,"
    reason: The loop only prefetches, and its terms stay within `sources`.
  - after: "starts[ahead + 1] - 1)"
    reason: The loop only prefetches, and its terms stay within `sources`.
  - after: "range(starts[ahead], starts[ahead])"
    reason: The loop only prefetches, and its terms stay within `sources`.
  - after: "range(starts[ahead], starts[ahead - 1])"
    reason: The loop only prefetches, and its terms stay within `sources`.
  - after: "prefetch_row(field, np.int64(sources[term - 1]))"
    reason: It prefetches another row of the field.
  - after: "work=(rows - len(weights))"
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
  - function: _prefetch_row
    before: prefetch(array
    reason: A prefetch is a hint to the cache.
  - function: _prefetch_row
    after: "= row / array"
    reason: It prefetches from another place.
  - function: _prefetch_row
    after: "while at <= "
    reason: It prefetches one more line.

physkern/_prefetch.py:
  - function: "*"
    reason: A prefetch is a hint to the cache. It reads nothing, even at an address that is not mapped.
