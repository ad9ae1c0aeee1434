"""The builds: how numba is set up for each, what the CPU needs, and what the assembly must show."""

import platform
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

FASTMATH = "KERNELPROOF_FASTMATH"  # flags that kernelproof.compiler gives every numba function

# Inherited from the user's shell, these would make a build other than its name says.
RESERVED = (
    *("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_ENABLE_AVX", "NUMBA_OPT", "NUMBA_DISABLE_JIT"),
    *("NUMBA_LOOP_VECTORIZE", "NUMBA_SLP_VECTORIZE", FASTMATH),
)

# Floating-point arithmetic in x86 assembly, by kind.
_PACKED = r"^\s*v?(?:add|sub|mul|div|fn?m(?:add|sub)\d+)p[sd]\s"
INSTRUCTIONS = {
    "128-bit": re.compile(_PACKED + ".*%xmm", re.MULTILINE),
    "256-bit": re.compile(_PACKED + ".*%ymm", re.MULTILINE),
    "512-bit": re.compile(_PACKED + ".*%zmm", re.MULTILINE),
    "fused": re.compile(r"^\s*vfn?m(?:add|sub)\d+[ps][sd]\s", re.MULTILINE),
}


@dataclass(frozen=True)
class Build:
    name: str
    env: dict[str, str] = field(default_factory=dict)
    cpu_flags: list[str] = field(default_factory=list)
    shows: list[str] = field(default_factory=list)  # kinds of instruction that a plain loop must compile to
    lacks: list[str] = field(default_factory=list)

    def skip_reason(self) -> str:
        """Why this CPU cannot run the build, or nothing if it can."""
        missing = [flag for flag in self.cpu_flags if flag not in cpu()[1]]
        return f"the {self.name} build needs {', '.join(missing)}, which this CPU lacks" if missing else ""


_V3 = ["avx2", "bmi1", "bmi2", "f16c", "fma", "movbe"]
_V4 = [*_V3, "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"]
BUILDS = {
    build.name: build
    for build in [
        Build("native"),
        Build(
            "scalar",
            {"NUMBA_LOOP_VECTORIZE": "0", "NUMBA_SLP_VECTORIZE": "0"},
            lacks=["128-bit", "256-bit", "512-bit"],
        ),
        Build(
            "avx2", {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}, _V3, ["256-bit"], ["512-bit"]
        ),
        Build(
            "avx512",
            {"NUMBA_CPU_NAME": "x86-64-v4", "NUMBA_CPU_FEATURES": "-prefer-256-bit"},
            _V4,
            ["512-bit"],
        ),
        Build(
            "fma",
            {FASTMATH: "contract,reassoc"},
            ["fma"] if platform.machine() == "x86_64" else [],
            ["fused"],
        ),
    ]
}


def steers_numba(variable: str) -> bool:
    """Whether an environment variable can change what numba's code does."""
    return bool(re.fullmatch("NUMBA_[A-Z0-9_]+", variable)) and not variable.endswith(
        ("_THREADS", "_CACHE_DIR")
    )


def instructions(assembly: str) -> list[str]:
    """The kinds of arithmetic in some assembly."""
    return [kind for kind, pattern in INSTRUCTIONS.items() if pattern.search(assembly)]


@cache
def cpu() -> tuple[str, list[str]]:
    """This CPU's model and flags."""
    first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    fields = {
        key.strip(): value.strip() for key, _, value in (line.partition(":") for line in first.splitlines())
    }
    return fields.get("model name", platform.machine()), fields.get(
        "flags", fields.get("Features", "")
    ).split()
