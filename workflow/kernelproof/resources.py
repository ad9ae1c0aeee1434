"""What each job asks of a cluster's scheduler. Snakemake's `--set-resources` overrides any of it."""

import math
from collections.abc import Callable
from typing import Any

from kernelproof.config import Config

RANK_MB = 3000  # for each rank, unless `memory_limit_mb` says how much it may take
HARNESS_MB = 1000  # on top, for Snakemake, the supervisor and shared libraries
WORK_MINUTES = 5  # on top of the time that one hanging case takes

Resources = dict[str, Callable[..., int | None]]


def for_jobs(workflow: Any, config: Config) -> Resources:
    """The resources of a rule. One without the wildcards `ranks` and `workers` gets one task of one CPU."""
    # Snakemake runs the members of a group side by side, and asks for the sum of their tasks and CPUs.
    # A cluster job has only one turn to give, so they run in a row, and it asks for what one of them needs.
    workflow.register_resource("turn", 1)
    workflow.resource_scopes["turn"] = "local"
    rank_mb = (config["memory_limit_mb"] or RANK_MB) + HARNESS_MB
    minutes = WORK_MINUTES + math.ceil(config["timeout"] / 60)

    def cpus(wildcards: Any) -> int:
        return int(wildcards.get("workers", 1))

    return {
        "tasks": lambda wildcards: int(wildcards.get("ranks", 1)),
        "cpus_per_task": cpus,
        # Slurm's plain --mem is per node, and nobody knows yet how many ranks a node will get.
        "mem_mb_per_cpu": lambda wildcards, attempt: math.ceil(attempt * rank_mb / cpus(wildcards)),
        "runtime": lambda wildcards, attempt: attempt * minutes,
        "turn": lambda wildcards: 1 if workflow.non_local_exec or workflow.remote_exec else None,
    }
