import pytest

from pilotlab.race.train.sharing import shared_map


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_every_piece_comes_back_once_and_in_order(threads):
    with shared_map(threads) as each:
        for count in range(12):
            assert each(str, range(count)) == list(map(str, range(count)))


def test_a_fault_on_another_thread_reaches_the_caller():
    with shared_map(2) as each, pytest.raises(ZeroDivisionError):
        each(lambda number: 1 / (3 - number), range(4))
