import shutil
from concurrent.futures import ProcessPoolExecutor
from contextvars import Context
from multiprocessing import get_context

import pytest

from pilotlab.core.errors import InputError
from pilotlab.files import handover
from pilotlab.files.file_list import list_name
from pilotlab.files.folder import ResultKind, output_folder, read_result
from pilotlab.files.reading import read_bytes
from pilotlab.files.writing import output_files, write_bytes
from tests.files.kills import MARKS, run_killed, visible

pytestmark = MARKS

KIND = ResultKind("make pages", lambda folder: ["index.txt"])
OTHER = ResultKind("make notes", lambda folder: [])
OLD = {"index.txt": b"old", "pages/1.txt": b"old 1", "pages/2.txt": b"old 2", "extra/a": b"a"}
NEW = {"index.txt": b"new", "pages/1.txt": b"new 1", "cover.txt": b"cover"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def fill(out, files, kind=KIND, force=True, finished=True, **options):
    with output_folder(out, kind, force=force, **options) as folder:
        for name, data in files.items():
            folder.write(name, data)
        folder.finished = finished
    return folder


def everything(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*")}


def test_a_first_result_grows_in_place(out):
    with output_folder(out, KIND, force=True) as folder:
        folder.write("index.txt", b"1")
        assert visible(out) == {"index.txt": b"1"}


def test_a_second_result_needs_force_and_leaves_nothing_of_the_first(out):
    fill(out, OLD)
    inode = out.stat().st_ino
    with pytest.raises(InputError, match="already holds results; pass `force=True`"):
        fill(out, NEW, force=False)
    fill(out, NEW)
    assert visible(out) == NEW
    assert everything(out) == {*NEW, "pages", list_name(KIND.command)}
    assert out.stat().st_ino == inode
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_kill_at_any_moment_leaves_the_old_result_or_the_new(out, can_exchange):
    """In a new process, which is small and so forks several times faster."""
    with ProcessPoolExecutor(1, get_context("spawn")) as small:
        small.submit(kill_at_every_moment, out, can_exchange).result()


def kill_at_every_moment(out, can_exchange):
    handover._CAN_EXCHANGE = can_exchange
    own, found = {"mine.txt": b"mine"}, []
    for moment in range(1000):
        shutil.rmtree(out, ignore_errors=True)
        fill(out, OLD)
        (out / "mine.txt").write_bytes(b"mine")
        if run_killed(lambda: fill(out, NEW), moment):
            break
        now = visible(out).items()
        assert now <= (OLD | own).items() or now <= (NEW | own).items()
        if not can_exchange:
            read_result(out, KIND)
        found.append([OLD | own, NEW | own].index(visible(out)))
        fill(out, NEW)
        assert everything(out.parent) == {
            "out",
            *(f"out/{name}" for name in (*NEW, *own, "pages", list_name(KIND.command))),
        }, moment
    assert found == sorted(found)
    assert set(found) == {0, 1}


def test_only_its_own_unchanged_files_are_removed(out):
    fill(out, OLD)
    fill(out, {"notes.txt": b"another command's"}, OTHER, force=False)
    for name in ("pages/2.txt", "pages/9.txt", "photos/cat.png"):
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_bytes(b"mine")
    fill(out, NEW)
    mine = dict.fromkeys(["pages/2.txt", "pages/9.txt", "photos/cat.png"], b"mine")
    assert visible(out) == NEW | mine | {"notes.txt": b"another command's"}


def test_the_name_of_a_file_that_it_did_not_write_is_refused(out):
    fill(out, OLD)
    (out / "cover.txt").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"cover\.txt: was not written by make pages"):
        fill(out, NEW)
    with pytest.raises(InputError, match=r"index\.txt: was not written by make notes"):
        fill(out, {"index.txt": b""}, OTHER)
    assert visible(out) == OLD | {"cover.txt": b"mine"}


def test_a_result_without_a_list_loses_only_what_is_recognised(out):
    fill(out, OLD)
    (out / list_name(KIND.command)).unlink()
    fill(out, {"pages/1.txt": b"new 1"})
    left = {"pages/1.kept.txt": b"old 1", "pages/2.txt": b"old 2", "extra/a": b"a"}
    assert visible(out) == {"pages/1.txt": b"new 1"} | left


def test_a_file_that_was_changed_since_is_kept_beside_the_new_one(out, caplog):
    fill(out, OLD)
    for text in (b"first", b"second"):
        (out / "index.txt").write_bytes(text)
        fill(out, NEW)
    assert visible(out) == NEW | {"index.kept.txt": b"first", "index.kept-2.txt": b"second"}
    assert "so it is kept as index.kept-2.txt" in caplog.text


def test_a_finished_result_in_the_subfolder_is_not_discarded(out):
    fill(out, OLD)
    fill(out / "unfinished", NEW)
    with pytest.raises(InputError, match="holds a finished result"):
        fill(out, OLD)
    assert visible(out / "unfinished") == NEW


def test_an_unfinished_run_waits_beside_the_result_and_can_be_resumed(out):
    fill(out, OLD)
    fill(out, {"index.txt": b"half", "cover.txt": b"cover"}, finished=False)
    assert visible(out) == OLD
    with pytest.raises(KeyError), output_folder(out, KIND, force=True):
        raise KeyError
    assert (out / "unfinished/index.txt").read_bytes() == b"half"
    rest = {name: NEW[name] for name in ("index.txt", "pages/1.txt")}
    assert fill(out, rest, force=False, resume="index.txt").resumed
    assert visible(out) == NEW
    assert not (out / "unfinished").exists()


def test_a_second_writer_of_a_folder_is_refused(out):
    with output_folder(out, KIND, force=True), pytest.raises(InputError, match="in use"):
        fill(out, NEW, OTHER)
    assert not out.exists()


def test_a_list_cannot_lead_out_of_its_folder(out, tmp_path):
    fill(out, OLD)
    (tmp_path / "precious").write_bytes(b"1")
    (out / "link").symlink_to(tmp_path)
    names = ["../precious", str(tmp_path / "precious"), "link/precious", "", "."]
    (out / list_name(KIND.command)).write_text("".join(f'["{name}",null]\n' for name in names))
    fill(out, {"other.txt": b""})
    assert (tmp_path / "precious").exists()


def test_no_input_is_replaced_however_it_is_named(out, tmp_path):
    fill(out, OLD)
    (tmp_path / "link.txt").symlink_to(out / "index.txt")
    for scope, read in [
        (output_folder(out, KIND, force=True), lambda: read_bytes(out / "pages/2.txt", 99)),
        (output_files(out / "index.txt", force=True), lambda: read_bytes(tmp_path / "link.txt", 9)),
        (output_files(out / "pages/1.txt", force=True), lambda: read_result(out, KIND)),
    ]:
        with pytest.raises(InputError, match="is an input"), scope:
            read()
    assert visible(out) == OLD


def test_a_file_is_held_from_the_start_of_the_work(out):
    def second():
        with pytest.raises(InputError, match="in use"), output_files(out, force=False):
            pass

    with output_files(out, None, force=False):
        Context().run(second)
        write_bytes(out, b"first")
    assert everything(out.parent) == {"out"}
    with pytest.raises(InputError, match="two different"), output_files(out, out, force=True):
        pass
