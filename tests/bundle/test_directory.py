"""A bundle appears whole or not at all, and replaces nothing."""

import errno
from datetime import datetime
from types import SimpleNamespace

import pytest
from bundles import make
from studies import FIXED, straight

import krr_tool
from krr_tool.bundle import directory, writing


def fail_midway(monkeypatch, error):
    def write_csv(*_):
        raise error

    monkeypatch.setattr(writing, "write_csv", write_csv)


def test_a_full_disk_is_named_and_leaves_nothing(tmp_path, monkeypatch):
    fail_midway(monkeypatch, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(krr_tool.KrrError, match=r"No space left.*--out"):
        make(straight(30), tmp_path, **FIXED)
    assert not list(tmp_path.iterdir())


def test_an_interrupt_leaves_nothing(tmp_path, monkeypatch, command):
    straight(30).to_csv(tmp_path / "data.csv", index=False)
    fail_midway(monkeypatch, KeyboardInterrupt())
    status, out, _ = command("run", tmp_path / "data.csv", "--alpha", 1, "--out", tmp_path / "out")
    assert (status, out) == (130, "")
    assert not list((tmp_path / "out").iterdir())


def test_runs_in_the_same_microsecond_get_a_folder_each(tmp_path, monkeypatch):
    moments = (datetime(2026, 1, 1, microsecond=tick) for tick in (0, 0, 1, 0, 1, 2))
    monkeypatch.setattr(directory, "datetime", SimpleNamespace(now=lambda: next(moments)))
    with directory.new_bundle(tmp_path, "x_") as first, directory.new_bundle(tmp_path, "x_") as second:
        assert not first.path.exists()
    with directory.new_bundle(tmp_path, "x_") as third:
        pass
    assert sorted(tmp_path.iterdir()) == [first.path, second.path, third.path]


def test_an_out_folder_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(krr_tool.KrrError, match="--out"):
        make(straight(30), tmp_path / "taken", **FIXED)
    assert (tmp_path / "taken").read_text() == "mine"


def test_a_path_too_long_for_excel_gets_a_warning(tmp_path, capsys):
    make(straight(30), tmp_path / ("x" * max(1, 120 - len(str(tmp_path)))), **FIXED)
    assert "218" in capsys.readouterr().err
