"""Runs races: first the answers, then the clock."""

import copy
import importlib.util
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import median
from typing import Any

from kernelproof import assert_close
from kernelproof.benchmark.declare import Benchmark, Race, load
from kernelproof.benchmark.rows import Row, verdict
from kernelproof.benchmark.timing import Stream, cache_bytes, interleave
from kernelproof.data import Data
from kernelproof.declare import expand, label

SEED = 0


class Runner:
    """Runs the races that belong to one cell. With `comm`, those are the distributed ones."""

    def __init__(self, build: str, workers: int, comm: Any = None) -> None:
        self.build, self.workers, self.comm = build, workers, comm
        self.ranks = 1 if comm is None else comm.size
        self._stream = Stream(workers, self.ranks)

    def run(self, path: Path, select: Sequence[str] = ("*",)) -> Iterator[Row]:
        """The rows of a file's races whose name, or `name[case]`, matches one of the globs `select`."""
        globs = [glob.replace("[", "[[]") for glob in select]
        row = Row(path.stem, "all", "all", self.build, self.workers, self.ranks)
        try:
            benchmarks = load(path)
        except Exception as error:
            yield self._not_run(row, error)
            return
        for each in benchmarks:
            if each.distributed != (self.comm is not None) or not (
                each.every_build or self.build == "native"
            ):
                continue
            for params in expand(each.params):
                row = replace(row, benchmark=each.name, case=label(params))
                if any(fnmatchcase(name, glob) for name in (each.name, row.race) for glob in globs):
                    yield from self._race(each, params, row)

    def _race(self, each: Benchmark, params: dict[str, Any], row: Row) -> list[Row]:
        try:
            extra = {"comm": self.comm} if each.distributed else {}
            race = each.build_race(Data(SEED, row.race), **params, **extra)
            peers, excluded = self._verify(race, row)
            return self._time(race, peers, replace(row, target=each.target_for(params))) + excluded
        except Exception as error:
            return [self._not_run(row, error)]

    def _not_run(self, row: Row, error: Exception) -> Row:
        if reason := _missing_package(error):
            return replace(row, status="SKIP", message=reason)
        if self.ranks > 1:  # the other ranks may be waiting for this one
            raise error
        traceback.print_exception(error)
        return replace(row, status="ERROR", message=f"{type(error).__name__}: {error}")

    def _verify(self, race: Race, row: Row) -> tuple[dict[str, Callable[[], Any]], list[Row]]:
        """The peers to time, and rows for the rest. One wrong answer stops the whole race."""
        # Ours goes first and is copied, since the sides may write to the same array.
        ours = copy.deepcopy(race.answer(race.ours()))
        if ours is None and (self.comm is None or self.comm.rank == 0):
            raise ValueError("there is no answer to compare: each side must return its result")
        peers, excluded = {}, []
        for name, peer in race.peers.items():
            try:
                theirs = race.answer(peer())
            except ModuleNotFoundError as error:
                if not (reason := _missing_package(error)):
                    raise
                excluded.append(replace(row, peer=name, status="SKIP", message=reason))
                continue
            difference = _difference(ours, theirs, race.tolerance)
            if self.comm is not None:
                difference = max(self.comm.allgather(difference))
            if difference:
                return {}, [replace(row, peer=name, status="FAIL", message=difference)]
            peers[name] = peer
        return peers, excluded

    def _time(self, race: Race, peers: dict[str, Callable[[], Any]], row: Row) -> list[Row]:
        if not peers:
            return []
        calls = [race.ours, *peers.values()]
        streamed = 0
        if race.bytes_moved and race.bytes_moved > 1.5 * cache_bytes():
            stream, streamed = self._stream.loop(race.traffic)
            calls.append(stream)
        ours, *seconds = map(median, interleave(calls, self.comm))
        row = replace(row, ours_s=ours, message=race.unequal)
        if race.bytes_moved:
            rate = race.bytes_moved / ours / 1e9
            row = replace(row, gb_per_s=rate)
            if streamed:
                bandwidth = streamed / seconds.pop() / 1e9
                row = replace(row, bandwidth_gb_per_s=bandwidth, bandwidth_share=rate / bandwidth)
        fastest, *slower = (
            replace(row, peer=name, peer_s=theirs, speedup=theirs / ours)
            for theirs, name in sorted(zip(seconds, peers, strict=True))
        )
        return [replace(fastest, fastest=True, status=verdict(fastest)), *slower]


def _difference(ours: Any, theirs: Any, tolerance: Any) -> str:
    if ours is None and theirs is None:
        return ""
    try:
        assert_close(ours, theirs, tolerance)
    except AssertionError as error:
        return f"the answers differ: {error}"
    return ""


def _missing_package(error: Exception) -> str:
    """Why to skip, if a whole package is absent. A missing part of one that is present is a fault."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        package = error.name.partition(".")[0]
        if importlib.util.find_spec(package) is None:
            return f"{package} is not installed"
    return ""
