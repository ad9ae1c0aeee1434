from kernelproof.dag import Run
from kernelproof.resources import for_jobs
from kernelproof.upkeep import TABLES

RUN = Run(workflow, config)
RESULTS = RUN.results
RESOURCES = for_jobs(workflow, RUN.config)

# The harness names each folder by a hash of the sources and settings behind it, so an edit asks for new files.
SUITE = f"{RESULTS}/cache/suites/{{suite}}"
BUILD = f"{SUITE}/runs/{{build}}-{{key}}"
CELL = f"{BUILD}/w{{workers}}-r{{ranks}}"


wildcard_constraints:
    suite=r"\w+",
    build=r"\w+",
    key="[0-9a-f]+",
    workers=r"\d+",


def reference_of(wildcards):
    return RUN.references(wildcards.suite, f"{wildcards.build}-{wildcards.key}")


def cell_threads(wildcards):
    """What a cell reserves. Snakemake caps this at --cores, so the harness takes the count from the path."""
    return int(wildcards.workers) * int(wildcards.ranks)


def timed_cells(wildcards):
    with RUN.refusing(retire=False):
        return expand(f"{TIMED_CELL}.tsv", cell=BENCHMARKS.names())
