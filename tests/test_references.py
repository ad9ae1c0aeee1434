import ast


def test_no_built_in_reference_imports_what_it_checks(root):
    references = sorted(root.glob("workflow/suites/*/reference*.py"))
    assert {path.parent for path in references} == {
        path.parent for path in root.glob("workflow/suites/*/checks.py")
    }
    for path in references:
        assert not imported(path, set()) & {"physkern", "numba"}, path


def imported(path, names):
    """The top-level names that a file imports, also through the files beside it."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = (
                [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            )
            for name in {module.partition(".")[0] for module in modules} - names:
                names.add(name)
                if path.with_name(f"{name}.py").exists():
                    imported(path.with_name(f"{name}.py"), names)
    return names
