from kernelproof.mutation.plan import PAGE, TABLE, Mutation

MUTATION = Mutation(RUN)
SAMPLED = f"{RESULTS}/cache/mutation/{{key}}"


rule mutation_baseline:
    input:
        f"{BUILD}/build.json",
        reference_of,
    output:
        f"{BUILD}/baseline-{{settings}}.json",
    log:
        f"{BUILD}/baseline-{{settings}}.log",
    conda:
        "../../envs/conda.yaml"
    resources:
        **RESOURCES,
    params:
        python=RUN.python,
        settings=lambda wildcards, output: MUTATION.baseline_settings(output[0]),
    message:
        "trace {wildcards.suite} for {wildcards.build}"
    shell:
        "{params.python} kernelproof.mutation.baseline {output:q} {params.settings:q} >{log:q} 2>&1"


rule mutation_pick:
    input:
        lambda wildcards: MUTATION.baselines(),
    output:
        f"{SAMPLED}/sample.json",
    log:
        f"{SAMPLED}/sample.log",
    localrule: True
    conda:
        "../../envs/conda.yaml"
    params:
        python=RUN.python,
    message:
        "pick the mutants"
    shell:
        "{params.python} kernelproof.mutation.pick {output:q} 2>&1 | tee {log:q}"


rule mutation_batch:
    input:
        f"{SAMPLED}/sample.json",
    output:
        f"{SAMPLED}/batch-{{number}}.json",
    log:
        f"{SAMPLED}/batch-{{number}}.log",
    conda:
        "../../envs/conda.yaml"
    resources:
        **RESOURCES,
    params:
        python=RUN.python,
    message:
        "run batch {wildcards.number} of the mutants"
    shell:
        "{params.python} kernelproof.mutation.batch {output:q} >{log:q} 2>&1"
        " || (tail {log:q} && false)"


rule mutation:
    input:
        lambda wildcards: MUTATION.batches(),
        sample=lambda wildcards: MUTATION.sample(),
    output:
        table=f"{RESULTS}/{TABLE}",
        page=f"{RESULTS}/{PAGE}",
    log:
        f"{RESULTS}/cache/mutation/report.log",
    localrule: True
    conda:
        "../../envs/conda.yaml"
    params:
        python=RUN.python,
        lists=lambda wildcards: MUTATION.lists(),
    message:
        "report on the mutants"
    shell:
        "{params.python} kernelproof.mutation.report {output.table:q} {input.sample:q} {params.lists:q}"
        " 2>&1 | tee {log:q}"
