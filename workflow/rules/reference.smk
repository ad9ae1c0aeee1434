rule reference:
    output:
        f"{SUITE}/references/{{key}}/done.json",
    log:
        f"{SUITE}/references/{{key}}/reference.log",
    priority: 1
    conda:
        "../../envs/conda.yaml"
    resources:
        **RESOURCES,
    params:
        python=RUN.python,
    message:
        "reference {wildcards.suite}"
    shell:
        "{params.python} kernelproof.stages.reference {output:q} >{log:q} 2>&1"
