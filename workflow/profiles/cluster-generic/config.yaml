# kernelproof run --profile cluster-generic
# The three commands are Slurm's. For another scheduler, copy this folder, change them, and give the copy's path.

# Submit through snakemake-executor-plugin-cluster-generic.
executor: cluster-generic

# Gets a job script as its last argument, and prints the job's number. sbatch takes the account and the partition
# from SBATCH_ACCOUNT and SBATCH_PARTITION, or add them here.
cluster-generic-submit-cmd: >-
  mkdir -p .snakemake/slurm_logs &&
  sbatch --parsable --job-name=kernelproof --output=.snakemake/slurm_logs/%j.log
  --ntasks={resources.tasks} --cpus-per-task={resources.cpus_per_task}
  --mem-per-cpu={resources.mem_mb_per_cpu} --time={resources.runtime}

# Gets a job's number, and prints running, success or failed. Without it, a run would wait for ever for a job that
# was cancelled or ran out of time.
cluster-generic-status-cmd: job-status

# Gets the numbers of the jobs to cancel on Ctrl-C.
cluster-generic-cancel-cmd: scancel

# Seconds between two rounds of the status command.
seconds-between-status-checks: 10

# For whatever a rule does not set. Builds, references and cells set all four.
default-resources:
  tasks: 1
  cpus_per_task: threads
  mem_mb_per_cpu: 2000
  runtime: 60 # minutes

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
