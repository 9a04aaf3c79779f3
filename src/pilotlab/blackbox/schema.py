"""A struct's JSON Schema, in the subset that Foxglove reads.

Foxglove drops a whole channel if any field lacks one plain `type`. So references are inlined,
an optional field is declared as its type and `nullable`, and a field with no such form (a union,
a dict, a list of lists) is left undeclared. Its values are in the messages all the same.
"""

from functools import cache
from typing import Any

import msgspec

Schema = dict[str, Any]

_SCALARS = {"boolean", "integer", "number", "string"}
_ANNOTATIONS = ("title", "description", "contentEncoding", "enum")


@cache
def channel_schema(struct: type) -> Schema:
    (root,), definitions = msgspec.json.schema_components([struct], ref_template="{name}")
    schema = _simplify(root, definitions)
    if schema is None or schema["type"] != "object":
        raise TypeError(f"{struct.__name__} must encode as a JSON object")
    return schema


def _simplify(node: Schema, definitions: dict[str, Schema]) -> Schema | None:
    if name := node.get("$ref"):
        # A struct that contains itself finds its own definition gone.
        others = {key: value for key, value in definitions.items() if key != name}
        return _simplify(definitions[name], others) if name in definitions else None
    if "anyOf" in node:
        present = [choice for choice in node["anyOf"] if choice.get("type") != "null"]
        schema = _common_form(present, definitions)
        return schema and schema | {"nullable": len(present) < len(node["anyOf"])}
    notes = {key: node[key] for key in _ANNOTATIONS if key in node}
    kind = node.get("type")
    if "enum" in node:
        kind = {frozenset([str]): "string", frozenset([int]): "integer"}.get(
            frozenset(map(type, node["enum"]))
        )
    if kind == "object" and "properties" in node:
        fields = {key: _simplify(value, definitions) for key, value in node["properties"].items()}
        declared = {key: value for key, value in fields.items() if value}
        return {"type": kind, **notes, "properties": declared}
    if kind == "array":
        items = _common_form(node.get("prefixItems") or [node.get("items") or {}], definitions)
        if items and items["type"] != "array" and "contentEncoding" not in items:
            return {"type": kind, **notes, "items": items}
    return {"type": kind, **notes} if kind in _SCALARS else None


def _common_form(nodes: list[Schema], definitions: dict[str, Schema]) -> Schema | None:
    first, *rest = (_simplify(node, definitions) for node in nodes)
    return first if all(other == first for other in rest) else None
