import pytest


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """No test reads or writes the real working folder or the real store of unsaved work."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tui.live.rescue.folder", lambda: tmp_path / "state" / "pricelab/unsaved")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
