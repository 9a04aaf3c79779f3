import gc
from contextlib import ExitStack

from pilotlab.blackbox import bulk


def test_a_pause_that_begins_as_another_ends_leaves_the_collector_running(monkeypatch):
    def asked_just_too_early():
        was_enabled = is_enabled()
        first.close()
        return was_enabled

    first, is_enabled = ExitStack(), gc.isenabled
    first.enter_context(bulk.collector_paused())
    assert not gc.isenabled()
    with monkeypatch.context() as patch:
        patch.setattr(gc, "isenabled", asked_just_too_early)
        with bulk.collector_paused():
            pass
    assert gc.isenabled()
