import importlib
import sys
from types import SimpleNamespace

from kernelproof.mutation.tracing import Trace


def test_a_module_that_the_search_for_references_imports_counts_as_imported(tmp_path, monkeypatch):
    """Otherwise no case would face a fault in one of its constants."""
    (tmp_path / "late_constants.py").write_text("SCALE = 2\n")
    (tmp_path / "late_reference.py").write_text("def reference():\n    import late_constants\n")
    monkeypatch.syspath_prepend(tmp_path)
    reference = importlib.import_module("late_reference").reference

    class Check:
        origin, builder = (tmp_path, 1), None

    check = Check()
    check.reference = reference
    trace = Trace.__new__(Trace)
    trace.cases = {"case": SimpleNamespace(check=check)}
    try:
        trace.facts()
    finally:
        for name in ("late_constants", "late_reference"):
            sys.modules.pop(name, None)
    assert (str(tmp_path / "late_constants.py"), 1) in trace._tracer.imported
