from kernelproof.study.plan import Study

STUDY = Study(RUN)


rule study_sweep:
    output:
        f"{RESULTS}/cache/study/{{suite}}/{{build}}-{{key}}/{{precision}}.json",
    log:
        f"{RESULTS}/cache/study/{{suite}}/{{build}}-{{key}}/{{precision}}.log",
    conda:
        "../../envs/conda.yaml"
    params:
        python=RUN.python,
    message:
        "study {wildcards.suite} for {wildcards.build} in {wildcards.precision}"
    shell:
        "{params.python} kernelproof.study.job {output:q} >{log:q} 2>&1"


rule study_report:
    input:
        lambda wildcards: STUDY.sweeps,
    output:
        table=f"{RESULTS}/tolerance_study.tsv",
        page=f"{RESULTS}/tolerance_study.md",
        errors=f"{RESULTS}/tolerance_study/errors.png",
        tolerances=f"{RESULTS}/tolerance_study/tolerances.png",
    log:
        f"{RESULTS}/cache/study/report.log",
    localrule: True
    conda:
        "../../envs/conda.yaml"
    params:
        python=RUN.python,
    message:
        "report on the study"
    shell:
        "{params.python} kernelproof.study.report {output.table:q} {input:q} 2>&1 | tee {log:q}"


rule tolerance_study:
    input:
        rules.study_report.output.page,
    log:
        f"{RESULTS}/cache/study/shown.log",
    localrule: True
    conda:
        "../../envs/conda.yaml"
    message:
        "tolerance study"
    shell:
        "tee {log:q} <{input:q}"
