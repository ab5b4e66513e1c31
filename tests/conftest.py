"""Fixtures for tests of any area."""

import pytest


@pytest.fixture
def offline(monkeypatch, tmp_path_factory):
    """An empty mirror: every download is absent, and no address is tried."""
    monkeypatch.setenv("FEATSIFT_MIRROR", str(tmp_path_factory.mktemp("mirror")))


@pytest.fixture
def empty_folder(offline, monkeypatch, tmp_path):
    """Work offline in a new folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
