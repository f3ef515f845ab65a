import pytest

from plugin_files import write
from training_data import LEARNER, write_levels


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """The current folder, with `learner.py` and the folders `train` and `test`."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "learner.py", LEARNER)
    write_levels(tmp_path / "train", 3, easy=2, hard=6)
    write_levels(tmp_path / "test", 2, easy=2, hard=6)
    return tmp_path
