rule report:
    input:
        f"{RESULTS}/cache/verdict.json",
    output:
        html=f"{RESULTS}/report.html",
        junit=f"{RESULTS}/junit.xml",
    log:
        f"{RESULTS}/cache/report.log",
    localrule: True
    conda:
        "../../envs/conda.yaml"
    params:
        python=RUN.python,
        baseline=RUN.config["baseline"] or [],
    message:
        "report"
    shell:
        "{params.python} kernelproof.stages.report {output.html:q} {params.baseline:q} >{log:q} 2>&1"
