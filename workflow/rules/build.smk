rule build:
    output:
        f"{BUILD}/build.json",
    log:
        f"{BUILD}/build.log",
    priority: 1
    conda:
        "../../envs/conda.yaml"
    resources:
        **RESOURCES,
    params:
        python=RUN.python,
    message:
        "build {wildcards.suite} for {wildcards.build}"
    shell:
        "{params.python} kernelproof.stages.build {output:q} >{log:q} 2>&1"
