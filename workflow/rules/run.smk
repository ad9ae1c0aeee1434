rule run_threads:
    input:
        f"{BUILD}/build.json",
        reference_of,
    output:
        f"{CELL}.json",
    log:
        f"{CELL}.log",
    wildcard_constraints:
        ranks="1",
    conda:
        "../../envs/conda.yaml"
    threads: cell_threads
    resources:
        **RESOURCES,
    params:
        python=RUN.python,
    message:
        "run {wildcards.suite} for {wildcards.build} on {wildcards.workers} workers, {wildcards.ranks} ranks"
    shell:
        "{params.python} kernelproof.stages.run {output:q} >{log:q} 2>&1"


use rule run_threads as run_mpi with:
    wildcard_constraints:
        ranks=r"[2-9]|\d\d+",
    resources:
        **RESOURCES,
        # Tells the Slurm plugin that the job starts its own ranks. The harness does not read the value.
        mpi="launcher",
