"""The `kernelproof` command."""

import argparse
import os
import sys
from collections import Counter
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path

from kernelproof.discover import ROOT, SNAKEFILE
from kernelproof.errors import HARNESS, UsageError
from kernelproof.launch import BIN

PROFILES = ROOT / "workflow" / "profiles"


def main() -> None:
    parser = _parser()
    options, rest = parser.parse_known_args()
    if rest and options.command is not run:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        sys.exit(options.command(options))
    except (UsageError, OSError) as error:
        print(f"kernelproof: {error}", file=sys.stderr)
        sys.exit(2)


def run(_: argparse.Namespace) -> None:
    given = sys.argv[2:]
    _refuse_slips(given)
    for k, word in enumerate(given[:-1]):  # the profiles that ship go by their names
        if word == "--profile" and not Path(given[k + 1]).exists() and (PROFILES / given[k + 1]).is_dir():
            given[k + 1] = str(PROFILES / given[k + 1])
    own = ["--snakefile", SNAKEFILE, "--profile", str(PROFILES / "default")]
    os.environ["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), str(BIN)])
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *own, *given])


def _refuse_slips(given: list[str]) -> None:
    """Natural mistakes, which Snakemake would answer with a traceback or its whole usage."""
    if given and given[0].endswith(".py"):
        raise UsageError(f"a suite is no target. Write: kernelproof run --config suite_paths={given[0]}")
    for k, word in enumerate(given):
        if word.partition("=")[0] in ("--workers", "--ranks", "--builds", "--suites", "--select", "--seed"):
            raise UsageError(f"{word} is a config key. Write: --config {word[2:].partition('=')[0]}=...")
        settings = takewhile(lambda later: not later.startswith("-"), given[k + 1 :])
        if word == "--config" and (stray := [setting for setting in settings if "=" not in setting]):
            raise UsageError(f"--config takes KEY=VALUE, not {stray[0]!r}. A target goes before --config")


def init(options: argparse.Namespace) -> None:
    source = HARNESS / "starter"
    files = {options.folder / file.relative_to(source): file for file in sorted(source.glob("*/*.*"))}
    for target in filter(Path.exists, files):
        raise UsageError(f"{target} exists already, so nothing was written")
    for target, file in files.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.read_bytes())
        print(f"wrote {target}")
    print("Put your kernel in the suite, then: kernelproof run")


def list_checks(options: argparse.Namespace) -> None:
    from kernelproof import config, plan
    from kernelproof.tables import printable

    overrides = dict(config.read(options.configfile)) if options.configfile else {}
    planned = plan.make(config.load(overrides | config.parse_pairs(options.config)))
    for suite, spec in {spec.suite: spec for spec in planned.specs}.items():
        builds = [other.build.name for other in planned.specs if other.suite == suite]
        print(printable(f"{suite}  ({spec.file}; builds {', '.join(builds)})"))
        if options.cases:
            lines = [case.id for case in spec.cases]
        else:
            counts = Counter((case.check, case.distributed) for case in spec.cases).items()
            lines = [
                f"{check}  {n} case{'s' * (n > 1)}{', distributed' * shared}" for (check, shared), n in counts
            ]
        print("\n".join(f"  {printable(line)}" for line in lines))


def replay(options: argparse.Namespace) -> int:
    from kernelproof import replay

    return replay.replay(options.cell, options.case, options.pdb, options.under)


def diff(options: argparse.Namespace) -> int:
    from kernelproof import drift

    old, new = drift.read(options.old), drift.read(options.new)
    print(drift.describe(old, new))
    return 1 if drift.changes(old, new) else 0


def baseline(options: argparse.Namespace) -> None:
    from kernelproof import drift

    if options.file.exists():
        drift.read_baseline(options.file)  # so that a slip of the hand replaces nothing but a baseline
    drift.write(options.file, drift.read(options.results))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "kernelproof",
        description="Check numerical kernels against references across threads, ranks and builds.",
    )
    parser.add_argument("--version", action="version", version=f"kernelproof {version('kernelproof')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, command: object, purpose: str, epilog: str | None = None) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=purpose, epilog=epilog, allow_abbrev=False)
        sub.set_defaults(command=command)
        return sub

    sub = add("init", init, "write a working suite and config")
    sub.add_argument("folder", nargs="?", type=Path, default=Path(), help="where (default: here)")

    add(
        "run",
        run,
        "run the workflow in this folder, with config/config.yaml if there is one",
        "All arguments go to Snakemake, which uses every core unless --cores says otherwise. For example: "
        "--config suite_paths=my_suite.py workers=1,2 select='lap*'; --configfile FILE; --dry-run; "
        "--profile slurm. Put a target, such as mutation, before --config.",
    )

    sub = add("list", list_checks, "list the suites and checks that a run would cover")
    sub.add_argument("--config", nargs="+", default=[], metavar="KEY=VALUE", help="set config keys")
    sub.add_argument("--configfile", type=Path, help="a config file to read after config/config.yaml")
    sub.add_argument("--cases", action="store_true", help="list every case")

    sub = add("replay", replay, "rerun one case with the inputs, build, workers and ranks that it had")
    sub.add_argument("cell", type=Path, help="the cell's record, as a failure prints it")
    sub.add_argument("case", help="the code that a failure prints, or a name such as 'laplacian[n=33]'")
    sub.add_argument("--pdb", action="store_true", help="stop in pdb, on rank 0, before the kernel is called")
    sub.add_argument(
        "--under", default="", metavar="COMMAND", help="start each rank under this, as in 'gdb --args'"
    )

    sub = add("baseline", baseline, "save the last run as a small file to commit and compare against")
    sub.add_argument("file", type=Path, help="where to write it, such as baseline.json")
    sub.add_argument(
        "--results", type=Path, default=Path("results"), help="the run's folder (default: results)"
    )

    sub = add("diff", diff, "show what changed between two runs; exits with 1 if anything did")
    sub.add_argument("old", type=Path, help="a results folder or a baseline")
    sub.add_argument("new", type=Path, help="a results folder or a baseline")
    return parser
