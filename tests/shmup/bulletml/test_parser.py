import random

import pytest

from pilotlab.core.errors import InputError
from pilotlab.shmup.bulletml.compiler import compile_patterns
from pilotlab.shmup.bulletml.parser import MAX_BYTES, load_pattern, parse_pattern
from tests.shmup.bulletml.samples import SHOT, document, fire, repeat, shots, traced, wait

PLAIN = document(repeat(3, fire("10 + $rank", label="弾表") + wait(2)))
SHIFT_JIS = '<?xml version="1.0" encoding="Shift_JIS"?>\n<!-- ①ソ表 -->\n'
DOCTYPE = '<!DOCTYPE bulletml SYSTEM "http://example.invalid/bulletml.dtd">'

SAVED = {
    "byte order mark": PLAIN.encode("utf-8-sig"),
    "UTF-16": PLAIN.encode("utf-16"),
    "Shift_JIS": (SHIFT_JIS + PLAIN).encode("cp932"),
    "undeclared Shift_JIS comment": "<!-- 表示 -->".encode("cp932") + PLAIN.encode(),
    "blank lines first": '\r\n\r\n<?xml version="1.0" ?>\r\n' + PLAIN,
    "DTD": DOCTYPE + PLAIN,
    "namespace": PLAIN.replace("<bulletml", '<bulletml xmlns="urn:any" name="mine"'),
    "ruled comment": PLAIN.replace("10 +", "10 <!-- ---- <b> --- --> +"),
    "capitals": PLAIN.replace("bulletml", "BulletML").replace("absolute", "Absolute"),
    "any order": PLAIN.replace("<speed>1</speed>", "").replace(
        "</fire>", "<speed>1</speed></fire>"
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(form):
    pattern = parse_pattern(SAVED[form])
    assert shots(pattern.text) == [(0, 10.5, 1), (2, 10.5, 1), (4, 10.5, 1)]
    assert compile_patterns([pattern]).labels == ("", "弾表")


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("<teleport/>", "unknown element <teleport> in <action>"),
        ("<wiat>1</wiat>", "did you mean 'wait'"),
        ("<speed>1</speed>", "<speed> cannot be inside <action>"),
        (wait("sin(3)"), "unknown function 'sin'"),
        (wait("$loop.index"), r"unknown variable '\$loop'"),
        (wait("__import__('os')"), "unknown function '__import__'"),
        (wait("2 ^ 3"), r"expected an operator but found '\^'"),
        (wait("1,5"), "found ','"),
        (wait("(1"), "found the end"),
        (wait("$0"), r"from \$1 to \$32"),
        (wait("1e999"), "beyond the limit"),
        (wait("(" * 999), "limit of 32"),
        (wait(" "), "<wait> is empty"),
        ("<repeat><action/></repeat>", "<repeat> needs one <times>"),
        ("<repeat><times>1</times></repeat>", "<repeat> needs an <action>"),
        ("<fire/>", "needs one <bullet> or <bulletRef>"),
        ("<fire><speed>1</speed><speed>2</speed><bullet/></fire>", "more than one <speed>"),
        (fire(kind="absolut"), "did you mean 'absolute'"),
        (fire().replace("type", "typ"), "unknown attribute 'typ'"),
        ("<actionRef/>", "needs a label"),
        ('<actionRef label="tpo"/>', "no <action> has the label 'tpo'; did you mean 'top'"),
        (f"oops{SHOT}", "stray text 'oops'"),
        ("<fire>", "not well-formed"),
        ("<action>" * 150 + "</action>" * 150, "limit of 100"),
        ('<action label="top2"/>' * 300, "limit of 256 top actions"),
    ],
    ids=range(25),
)
def test_errors_name_the_file_line_and_cause(top, message):
    with pytest.raises(InputError, match=f"^bad.xml: line 3: .*{message}"):
        compile_patterns([parse_pattern("<!-- one\ntwo -->\n" + document(top), "bad.xml")])


@pytest.mark.parametrize("text", ['<action label="top"/>', '<action label="top"/><bullet/>'])
def test_a_dialect_with_no_root_is_named(text):
    with pytest.raises(InputError, match="dialect"):
        parse_pattern(text)


def test_no_entity_or_dtd_is_loaded(tmp_path):
    (tmp_path / "outside.dtd").write_text('<!ENTITY n "5">')
    uri = (tmp_path / "outside.dtd").as_uri()
    for doctype in (f'SYSTEM "{uri}"', f'[<!ENTITY n SYSTEM "{uri}">]', '[<!ENTITY n "5">]'):
        with pytest.raises(InputError, match="entities are not read"):
            parse_pattern(f"<!DOCTYPE bulletml {doctype}>" + document(wait("&n;")))


def test_size_limits(tmp_path):
    (tmp_path / "big.xml").write_text(PLAIN + " " * MAX_BYTES, "utf-8")
    with pytest.raises(InputError, match="limit of 1 MiB"):
        load_pattern(tmp_path / "big.xml")
    wide = f'<action label="a">{wait("$32")}</action>'
    with pytest.raises(InputError, match="limit of 250,000 instructions"):
        traced(document('<actionRef label="a"/>' * 4000, wide))


def test_mangled_patterns_run_or_are_refused():
    draw = random.Random(0)
    pieces = load_pattern("pincer").text.replace(">", ">\0").replace(" ", " \0").split("\0")
    pieces = [piece for piece in pieces if piece.strip()]
    refused = 0
    for _ in range(400):
        mangled = pieces.copy()
        mangled[draw.randrange(len(pieces))] = draw.choice(
            [draw.choice(pieces), "", "-", "9e9", "$7", "&", "\0", "\ud800", "<![CDATA[1]]>"]
        )
        try:
            traced("".join(mangled), frames=100)
        except InputError:
            refused += 1
    assert 200 < refused < 400
