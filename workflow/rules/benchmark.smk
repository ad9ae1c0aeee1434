from kernelproof.benchmark.cells import Cells

BENCHMARKS = Cells(RUN.config, config)
TIMED_CELL = f"{RESULTS}/cache/benchmarks/{{cell}}"


rule benchmark:
    input:
        timed_cells,
        table=f"{RESULTS}/benchmarks.tsv",
    log:
        f"{RESULTS}/cache/benchmarks/verdict.log",
    localrule: True
    conda:
        "../../envs/conda.yaml"
    params:
        python=RUN.python,
    message:
        "benchmark"
    shell:
        "{params.python} kernelproof.benchmark.report {input.table:q} 2>&1 | tee {log:q}"


rule benchmark_cell:
    output:
        f"{TIMED_CELL}.tsv",
    log:
        f"{TIMED_CELL}.log",
    conda:
        "../../envs/conda.yaml"
    # All of them, so that no other job runs beside it.
    threads: lambda wildcards: workflow.cores
    params:
        python=RUN.python,
        job=lambda wildcards: BENCHMARKS.job(wildcards.cell),
    message:
        "time {wildcards.cell}"
    shell:
        "{params.python} kernelproof.benchmark.cells {output:q} {params.job:q} >{log:q} 2>&1"


rule benchmark_merge:
    input:
        timed_cells,
    output:
        table=f"{RESULTS}/benchmarks.tsv",
        plots=directory(f"{RESULTS}/benchmark_plots"),
    log:
        f"{RESULTS}/cache/benchmarks/merge.log",
    localrule: True
    conda:
        "../../envs/conda.yaml"
    params:
        python=RUN.python,
    message:
        "merge the benchmarks"
    shell:
        "{params.python} kernelproof.benchmark.report {output.table:q}"
        " --plots {output.plots:q} --merge {input:q} >{log:q} 2>&1"
