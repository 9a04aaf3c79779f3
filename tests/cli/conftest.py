import pytest


@pytest.fixture(autouse=True)
def short_demo_film(monkeypatch):
    monkeypatch.setattr("pilotlab.runs.demo._FILM_FRAMES", 2)
