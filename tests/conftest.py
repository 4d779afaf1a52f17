import pytest
from hypothesis import settings

from engine.backends.feature_cache import FEATURES
from tests import pictures

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--walk", type=int, default=600, help="how many actions the random walk takes")
    parser.addoption("--gpu", default="vulkan", help="the device on which the GPU's kernels are tested")
    parser.addoption("--walk-seed", type=int, default=0)


@pytest.fixture(scope="session")
def page():
    return pictures.page(200, 150)


@pytest.fixture
def cli(capsys):
    """Runs the command in this process. Returns its exit status, stdout and stderr."""
    from viewer.cli import main

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as exit_request:
            status = exit_request.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture(autouse=True)
def usual_feature_budget():
    """A large frame of an earlier test must not raise this one's budget."""
    with FEATURES.lock:
        FEATURES.frame_areas.clear()
