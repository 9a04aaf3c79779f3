import pickle

from pilotlab.core.errors import InputError, suggest


def test_a_message_reads_file_place_cause():
    assert str(InputError("too wide", "a.csv", "line 3")) == "a.csv: line 3: too wide"
    assert str(InputError("too wide", place="--margin")) == "--margin: too wide"


def test_an_error_keeps_its_parts_across_processes():
    error = pickle.loads(pickle.dumps(InputError("too wide", "a.csv", "line 3")))
    assert (error.file, error.place, error.cause) == ("a.csv", "line 3", "too wide")
    assert str(error) == "a.csv: line 3: too wide"


def test_a_suggestion_is_the_close_name_or_all_of_them():
    assert suggest("ASPHALTE", ["asphalt", "ice"]) == "did you mean 'asphalt'?"
    assert suggest("lava", iter(["asphalt", "ice"])) == "expected one of asphalt, ice"
