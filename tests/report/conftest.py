import pytest


@pytest.fixture
def database(tmp_path):
    return tmp_path / "results.db"
