import os
import subprocess
import sys
from pathlib import Path

import pilotlab.core

MAIN = """
from pilotlab.core.jit import kernel
from pilotlab.callee import answer

@kernel
def ask():
    return answer()
"""
CALLEE = """
from pilotlab.core.jit import step
from pilotlab import constants

@step
def answer():
    return constants.ANSWER
"""
RUN = "from pilotlab.caller import ask; print(ask(), len(ask.stats.cache_hits))"


def test_the_cache_is_used_until_any_source_of_a_kernel_changes(tmp_path):
    package = tmp_path / "pilotlab"
    (package / "core").mkdir(parents=True)
    (package / "core" / "jit.py").write_bytes(
        Path(pilotlab.core.__path__[0], "jit.py").read_bytes()
    )
    for name, text in {"__init__": "", "caller": MAIN, "callee": CALLEE}.items():
        (package / f"{name}.py").write_text(text)

    def run(answer, cache="cache"):
        (package / "constants.py").write_text(f"ANSWER = {answer}")
        env = os.environ | {"PILOTLAB_CACHE_DIR": str(tmp_path / cache)}
        command = [sys.executable, "-B", "-c", RUN]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
    assert run(3, cache="pilotlab/caller.py/unusable") == ["3", "0"]
    assert not list(package.rglob("*.nbi"))
