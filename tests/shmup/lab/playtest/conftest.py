import pytest

from pilotlab.shmup import playtest_patterns


@pytest.fixture
def judge(tmp_path):
    """The result for the text of a pattern or of a log."""

    def run(text, **options):
        path = tmp_path / ("log.csv" if text.startswith("frame") else "pattern.xml")
        path.write_text(text)
        return playtest_patterns(path, tries=1, threads=1, **options).patterns[0]

    return run
