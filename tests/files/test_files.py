import errno
from concurrent.futures import ThreadPoolExecutor

import pytest

from pilotlab.core.errors import InputError
from pilotlab.files import reading, writing


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "oval.toml"
    path.write_bytes(b"earlier")
    return path


def test_a_read_is_bounded(path):
    assert reading.read_bytes(path, 7) == b"earlier"
    with pytest.raises(InputError, match="larger than the limit"):
        reading.read_bytes(path, 6)


def test_an_unreadable_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"none\.csv: cannot be read"):
        reading.read_text(tmp_path / "none.csv", 10)


def test_text_may_have_a_byte_order_mark(path):
    path.write_text("é", encoding="utf-8-sig")
    assert reading.read_text(path, 10) == "é"


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_another_encoding_is_refused_by_line(path, mark):
    path.write_bytes(mark + "a\nb\né".encode("cp1252"))
    with pytest.raises(InputError, match="line 3: is not UTF-8"):
        reading.read_text(path, 100)


def test_a_name_is_a_path_or_a_bundled_file(path):
    assert reading.locate(path, path.parent, "track") == path
    assert reading.locate("Oval", path.parent, "track") == path
    for name, cause in [
        ("ovl", "did you mean 'oval'"),
        ("gone.csv", "no such track file"),
        (path.parent, "is a folder"),
    ]:
        with pytest.raises(InputError, match=cause):
            reading.locate(name, path.parent, "track")


def test_overwriting_needs_force_and_never_takes_a_folder(path):
    writing.refuse_overwrite(path, force=True)
    with pytest.raises(InputError, match="force=True"):
        writing.refuse_overwrite(path, force=False)
    with pytest.raises(InputError, match="is a folder"):
        writing.refuse_overwrite(path.parent, force=True)


def test_a_write_makes_folders_and_leaves_nothing_else(tmp_path):
    target = tmp_path / "new" / "a.json"
    for content in (b"1", b"2"):
        writing.write_bytes(target, content)
        assert target.read_bytes() == content
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize("names_scratch", [False, True])
def test_a_failed_write_keeps_the_earlier_file_and_names_it(path, names_scratch):
    def fail_halfway():
        with writing.replacing(path) as scratch:
            scratch.write_bytes(b"half")
            raise OSError(errno.ENOSPC, "No space left", str(scratch) if names_scratch else None)

    with pytest.raises(OSError, match="No space left") as failure:
        fail_halfway()
    assert failure.value.filename == str(path)
    assert path.read_bytes() == b"earlier"
    assert list(path.parent.iterdir()) == [path]


def test_a_second_writer_is_refused_and_harms_nothing(path):
    with writing.replacing(path) as scratch:
        scratch.write_bytes(b"first")
        with pytest.raises(InputError, match="in use by another run"), writing.replacing(path):
            pass
    assert path.read_bytes() == b"first"
    assert list(path.parent.iterdir()) == [path]


def test_brief_writes_take_turns(path):
    contents = [bytes([number]) * 100_000 for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda data: writing.write_bytes(path, data, durable=False), contents))
    assert path.read_bytes() in contents
    assert list(path.parent.iterdir()) == [path]
