from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/build.smk"
include: "workflow/rules/reference.smk"
include: "workflow/rules/run.smk"
include: "workflow/rules/merge.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/study.smk"
include: "workflow/rules/mutation.smk"
include: "workflow/rules/benchmark.smk"


# It has no output, so it runs every time, and its failure costs no table.
rule gate:
    input:
        verdict=lambda wildcards: RUN.verdict,
        report=f"{RESULTS}/report.html",
    log:
        f"{RESULTS}/cache/gate.log",
    localrule: True
    conda:
        "envs/conda.yaml"
    params:
        python=RUN.python,
    message:
        "gate"
    shell:
        "{params.python} kernelproof.stages.gate {input.verdict:q} >{log:q} 2>&1"
