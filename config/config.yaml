# These are the defaults. README.md in this folder explains each key.

# What to check
# suite_paths: [my_suite.py, more_suites/]   # default: the built-in suites
# suites: [simd, spatial]                    # default: all of them
# select: "laplacian*"                       # default: every check
only_failed: false
fail_fast: false

# The matrix
# builds: [native, scalar]                   # default: native, or the suite's own BUILDS
workers: [1, 4]
ranks: [1, 2, 3]
# per_suite:
#   simd: {workers: [1, 2, 8]}
# custom_builds:
#   unoptimised: {env: {NUMBA_OPT: 0}, cpu_flags: []}

# One case
seed: 0
timeout: 300
repeats: 3
# memory_limit_mb: 4000                      # default: 80% of the machine's memory

# The site
# launcher: srun --mpi=pmi2
# mpi_library: /path/to/libmpi.so
# mesh: my_grid.nc

# Results
results_dir: results
# baseline: baseline.json

# The target `tolerance_study`; see docs/tolerance-study.md
study:
  seeds: 20
  ranges: [[-1, 1], [1, 2]]
  precisions: [f64, f32]
  max_values: 100000
  exclude: ["*_partitioned"]

# The target `mutation`; see docs/mutation.md
mutation:
  sample: 100
  seed: 0
  batch: 25
  only_survivors: false
  # files: ["physkern/stencils/*"]           # default: every file in which a kernel runs code
  # equivalents: [equivalents.yaml]
  # tolerances: [3e-6, 1e-7, auto]           # default: only the checks' own
