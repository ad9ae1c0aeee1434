# Mutants of physkern that cannot change any result. docs/mutation.md explains the fields.

physkern/_jit.py:
  - before: "< PARALLEL_WORK"
    after: "<= PARALLEL_WORK"
    reason: The threshold only decides whether a job uses threads, and the bits do not depend on that.

physkern/stencils/_prefetch.py:
  - function: "*"
    reason: A prefetch is a hint to the cache. It reads nothing, even at an address that is not mapped.

physkern/stencils/_stencil.py:
  - before: "prefetch_row("
    fault: dropped_statement
    reason: A prefetch is a hint to the cache.
  - before: "VECTOR_LEVELS"
    reason: It chooses between two loops that add the same terms in the same order.
  - before: "LOOKAHEAD = "
    reason: It sets how far ahead rows are prefetched.
  - before: "work = "
    reason: The size of a job only decides whether it uses threads, and the bits do not depend on that.
