import ast
from pathlib import Path

import pilotlab
from pilotlab.kernel import sources

ROOT = Path(pilotlab.__file__).parents[1]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("pilotlab/**/*.py")
}


def parsed_imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (item.name for item in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from [node.module, *(f"{node.module}.{item.name}" for item in node.names)]


def test_the_scan_finds_every_import_that_pythons_parser_finds():
    for name, path in FILES.items():
        assert set(parsed_imports(path)) & FILES.keys() <= set(sources._read_module(name)[1]), name


def test_a_kernels_hash_covers_the_compiler_and_the_struct_layouts(monkeypatch):
    def hash_after_editing(edited):
        def read_edited(name):
            source, imports = read(name)
            return source + "#" * (name == f"pilotlab.{edited}"), imports

        monkeypatch.setattr(sources, "_read_module", read_edited)
        return sources.source_hash.__wrapped__("pilotlab.shmup.world.frame")

    read = sources._read_module
    assert hash_after_editing("cli.main") == hash_after_editing("nothing")
    for edited in "kernel.jit", "kernel.link_only", "kernel.structs", "shmup.world.state":
        assert hash_after_editing(edited) != hash_after_editing("nothing"), edited
