"""No module imports itself by way of others, even lazily or only for its types.

The one exception is a class that shows itself, and so calls up what measures or draws it.
"""

import ast
from graphlib import TopologicalSorter
from importlib.util import find_spec
from pathlib import Path

import grimp


def lines_of_reprs(module):
    tree = ast.parse(Path(find_spec(module).origin).read_bytes())
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    reprs = (each for each in functions if each.name.startswith(("__repr_", "_repr_")))
    return {line for each in reprs for line in range(each.lineno, each.end_lineno + 1)}


def imports_of(graph, module):
    exempt = lines_of_reprs(module)
    for other in graph.find_modules_directly_imported_by(module):
        details = graph.get_import_details(importer=module, imported=other)
        if any(each["line_number"] not in exempt for each in details):
            yield other


def test_imports_form_no_circle():
    graph = grimp.build_graph("pilotlab", cache_dir=None)
    imports = {module: set(imports_of(graph, module)) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) > 300  # a circle raises, by name
