# kernelproof run --profile slurm
# To adapt it, copy this folder and give the copy's path. docs/clusters.md has the whole procedure.

# A value that starts with ? is a Python expression.
__use_yte__: true
__definitions__:
  - from subprocess import getstatusoutput

# Submit through snakemake-executor-plugin-slurm.
executor: slurm

# How to learn that a job has ended. sacct never forgets a job, but where the cluster keeps no accounts it fails,
# and the plugin would wait for ever.
slurm-status-command: ?"squeue" if getstatusoutput("sacct --starttime=now")[0] else "sacct"

# Seconds until Slurm is first asked about a job. The plugin adds 10 whenever nothing has finished.
slurm-init-seconds-before-status-checks: 10

# The jobs show in squeue under this name.
slurm-jobname-prefix: kernelproof

# For whatever a rule does not set. Builds, references and cells set their tasks, CPUs, memory and time.
default-resources:
  runtime: 60 # minutes
  mem_mb: 4000
  # slurm_account: my_project   # default: the plugin's guess, from your earlier jobs
  # slurm_partition: short      # default: the cluster's
  # constraint: icelake         # keeps every job on one kind of CPU

# The most jobs in the queue at once.
jobs: 100

# Merge and gate run where you type the command, on at most this many cores.
local-cores: 1

# The most CPUs for a job that has no figure of its own, such as a benchmark. It does not limit a cell.
cores: 8

# Builds and references share jobs, and so do cells of one shape. They run one after another, in a job of that
# shape. A run then waits in the queue twice, and not once for every cell.
groups:
  build: prepare
  reference: prepare
  run_threads: w{workers}-r{ranks}
  run_mpi: w{workers}-r{ranks}

# The most members of one job. Its time limit is the sum of theirs.
group-components:
  prepare: 10
  w{workers}-r{ranks}: 10

# Seconds that a node's files may take to show up on a shared file system.
latency-wait: 60

# If a job is cancelled or its node fails, finish the others, so that the next run has less to do.
keep-going: true

# The default scheduler solves a linear program before each submission.
scheduler: greedy

# Less quiet than the default profile, which would hide why a job was refused or failed.
quiet: [host, reason]
