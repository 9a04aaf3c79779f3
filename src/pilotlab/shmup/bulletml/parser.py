"""Reads a BulletML file into a checked tree. It loads no DTD, no entity and nothing remote."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from lxml import etree

from pilotlab.core.errors import InputError, suggest
from pilotlab.files import StrPath
from pilotlab.files.reading import bundled_names, locate, read_bytes
from pilotlab.shmup.bulletml.expression import Expression, excerpt, parse_expression
from pilotlab.shmup.bulletml.program import Op

MAX_BYTES = 2**20
MAX_NESTING = 100

_BUNDLED = Path(__file__).with_name("patterns")

_COMMANDS = (
    *("fire", "fireRef", "action", "actionRef", "repeat", "wait"),
    *("changeDirection", "changeSpeed", "accel", "vanish"),
)
_CHILDREN: dict[str, tuple[str, ...]] = {
    "bulletml": ("action", "bullet", "fire"),
    "action": _COMMANDS,
    # The DTD allows a single action, but published patterns have more, which libbulletml runs.
    "repeat": ("times", *_COMMANDS),
    "fire": ("direction", "speed", "bullet", "bulletRef"),
    "bullet": ("direction", "speed", "action", "actionRef"),
    "changeDirection": ("direction", "term"),
    "changeSpeed": ("speed", "term"),
    "accel": ("horizontal", "vertical", "term"),
    "actionRef": ("param",),
    "bulletRef": ("param",),
    "fireRef": ("param",),
    "vanish": (),
}
_NUMBERS = ("direction", "speed", "horizontal", "vertical", "term", "times", "wait", "param")
_TAGS = {tag.lower(): tag for tag in (*_CHILDREN, *_NUMBERS)}
_AT_MOST_ONE = ("direction", "speed", "horizontal", "vertical", "term", "times")
_EXACTLY_ONE: dict[str, list[tuple[str, ...]]] = {
    "repeat": [("times",)],
    "fire": [("bullet", "bulletRef")],
    "changeDirection": [("direction",), ("term",)],
    "changeSpeed": [("speed",), ("term",)],
    "accel": [("term",)],
}
_TYPES = {  # the default comes first
    "bulletml": ("none", "vertical", "horizontal"),
    "direction": ("aim", "absolute", "relative", "sequence"),
    **dict.fromkeys(("speed", "horizontal", "vertical"), ("absolute", "relative", "sequence")),
}

_DECLARES_SHIFT_JIS = re.compile(rb"\s*<\?xml[^>]*(shift.?jis|sjis|932|31j)", re.IGNORECASE)
_COMMENT_OR_DECLARATION = re.compile(r"<!--.*?(?:-->|\Z)|<\?xml\s.*?(?:\?>|\Z)", re.DOTALL)


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    tag: str
    line: int
    label: str
    type: str
    expression: Expression
    children: tuple["Node", ...]
    parameters: int  # the highest $n in it or under it

    def all(self, *tags: str) -> list["Node"]:
        return [child for child in self.children if child.tag in tags]

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)


@dataclass(frozen=True)
class Pattern:
    """A checked BulletML document, from `load_pattern`."""

    name: str  # what messages call it: usually its file
    text: str = field(repr=False)  # `parse_pattern(text, name)` gives the same pattern again
    root: Node = field(repr=False, compare=False)

    @property
    def horizontal(self) -> bool:
        return self.root.type == "horizontal"

    @property
    def top_actions(self) -> list[Node]:
        """What an emitter runs, side by side."""
        actions = (node for node in self.root.walk() if node.tag == "action")
        return [action for action in actions if action.label.startswith("top")]

    @property
    def definitions(self) -> dict[tuple[str, str], Node]:
        """By tag and label. Of two with one label, references find the later, as in libbulletml."""
        return {(node.tag, node.label): node for node in self.root.walk() if node.label}


def bundled_patterns() -> list[str]:
    """The names of the patterns that come with pilotlab."""
    return bundled_names(_BUNDLED)


def load_pattern(name: StrPath) -> Pattern:
    """Read a BulletML file, or the bundled pattern of that name."""
    return parse_pattern(read_bytes(locate(name, _BUNDLED, "pattern"), MAX_BYTES), str(name))


def parse_pattern(source: str | bytes, name: str = "pattern") -> Pattern:
    text = source if isinstance(source, str) else _decode(source)
    if len(text) > MAX_BYTES:
        raise InputError(f"is larger than the limit of {MAX_BYTES / 2**20:g} MiB", name)
    root = _parse_xml(text, name)
    if _local_name(root).lower() != "bulletml":
        raise InputError(
            f"the root element is <{_local_name(root)}>, not <bulletml>: this is another format, "
            "or a dialect of BulletML; only BulletML 0.21 is read",
            name,
            f"line {root.sourceline}",
        )
    return Pattern(name, text, _read_node(root, "bulletml", name, 0))


def _decode(data: bytes) -> str:
    """Only comments and labels can be more than ASCII, so an odd byte changes no shot."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    else:
        encoding = "cp932" if _DECLARES_SHIFT_JIS.match(data) else "utf-8-sig"
    return data.decode(encoding, "backslashreplace")


def _parse_xml(text: str, name: str) -> etree._Element:
    # Hand-written comments break XML's rules, with `--` for one. Their line breaks stay.
    text = _COMMENT_OR_DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)
    if (start := text.find("<!ENTITY")) >= 0:
        line = text.count("\n", 0, start) + 1
        raise InputError("declares an XML entity; entities are not read", name, f"line {line}")
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, load_dtd=False, no_network=True, remove_pis=True
    )
    try:
        return etree.fromstring(text.encode(errors="backslashreplace"), parser)
    except etree.XMLSyntaxError as error:
        cause = re.sub(r"\s*, line \d+, column \d+$", "", error.msg)
        if cause.startswith("Extra content"):
            cause += "; BulletML 0.21 has one <bulletml> root, and dialects with none are not read"
        raise InputError(f"is not well-formed XML: {cause}", name, f"line {error.lineno}") from None


def _read_node(element: etree._Element, tag: str, name: str, depth: int) -> Node:
    line = cast(int, element.sourceline)
    if depth > MAX_NESTING:
        cause = f"elements nest deeper than the limit of {MAX_NESTING}"
        raise InputError(cause, name, f"line {line}")
    children = tuple(
        _read_node(child, _child_tag(child, tag, name), name, depth + 1) for child in element
    )
    try:
        label, kind = _read_attributes(element, tag)
        expression = _read_text(element, tag)
        _check_counts(tag, [child.tag for child in children])
    except InputError as error:
        raise InputError(error.cause, name, f"line {line}") from None
    used = [int(term.value) for term in expression if term.op == Op.PARAMETER]
    parameters = max([0, *used, *(child.parameters for child in children)])
    return Node(tag, line, label, kind, expression, children, parameters)


def _local_name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2]


def _child_tag(child: etree._Element, parent: str, name: str) -> str:
    allowed = _CHILDREN.get(parent, ())
    if not isinstance(child.tag, str):
        cause = f"uses the XML entity {child.text}; entities are not read"
    elif (tag := _TAGS.get(_local_name(child).lower())) in allowed:
        return tag
    else:
        cause = (
            f"<{tag}> cannot be inside <{parent}>"
            if tag
            else f"unknown element <{_local_name(child)}> in <{parent}>, not part of BulletML 0.21"
        )
        if allowed:
            cause += f"; {suggest(_local_name(child), allowed)}"
    raise InputError(cause, name, f"line {child.sourceline}")


def _read_attributes(element: etree._Element, tag: str) -> tuple[str, str]:
    attributes = {str(key).lower(): str(value) for key, value in element.attrib.items()}
    types = _TYPES.get(tag, ("",))
    known = ("type", "label") if tag in _TYPES else ("label",)
    for key in attributes:
        # Editors put names and schema hints on the root. Elsewhere it is a typo or a dialect.
        if key not in known and tag != "bulletml" and not key.startswith("{"):
            raise InputError(f"unknown attribute {excerpt(key)} of <{tag}>; {suggest(key, known)}")
    kind = attributes.get("type", types[0]).strip().lower()
    if kind not in types:
        raise InputError(f"unknown type {excerpt(kind)} of <{tag}>; {suggest(kind, types)}")
    if tag.endswith("Ref") and not attributes.get("label"):
        raise InputError(f"<{tag}> needs a label")
    return attributes.get("label", ""), kind


def _read_text(element: etree._Element, tag: str) -> Expression:
    text = "".join([element.text or "", *(child.tail or "" for child in element)]).strip()
    if tag in _NUMBERS:
        if not text:
            raise InputError(f"<{tag}> is empty; it needs a number or an expression")
        return parse_expression(text)
    if text and tag != "vanish":
        raise InputError(f"<{tag}> holds the stray text {excerpt(text)}")
    return ()


def _check_counts(tag: str, children: list[str]) -> None:
    for child in _AT_MOST_ONE:
        if children.count(child) > 1:
            raise InputError(f"<{tag}> has more than one <{child}>")
    for choices in _EXACTLY_ONE.get(tag, ()):
        if sum(map(children.count, choices)) != 1:
            raise InputError(f"<{tag}> needs one {' or '.join(f'<{one}>' for one in choices)}")
    if tag == "repeat" and len(children) == 1:
        raise InputError("<repeat> needs an <action> or <actionRef>")
