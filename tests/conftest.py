import shutil

import pytest
from bundles import make
from studies import FIXED, mixed

from krr_tool.cli import exit_status


@pytest.fixture
def command(capsys):
    """Runs the command line in this process, and returns its exit status, stdout and stderr."""

    def run(*arguments):
        status = exit_status([str(each) for each in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def _regression_bundle(tmp_path_factory):
    return make(mixed(80), tmp_path_factory.mktemp("bundle"), **FIXED)


@pytest.fixture
def bundle(_regression_bundle, tmp_path):
    """A KRR bundle of `mixed(80)`, moved and renamed, that a test may damage."""
    return shutil.copytree(_regression_bundle, tmp_path / "结果 moved")
