rule merge:
    input:
        lambda wildcards: RUN.cells(),
    output:
        [f"{RESULTS}/{name}" for name in TABLES],
        f"{RESULTS}/cache/verdict.json",
    log:
        f"{RESULTS}/cache/merge.log",
    localrule: True
    conda:
        "../../envs/conda.yaml"
    params:
        python=RUN.python,
        manifest=lambda wildcards: RUN.manifest,
    message:
        "merge"
    shell:
        "{params.python} kernelproof.stages.merge {params.manifest:q} >{log:q} 2>&1"
