import pytest

from fusecast import _core


@pytest.fixture
def no_styles():
    """@fuse as it is in a program that defines no style, whatever other tests have defined."""
    before = _core.expect_styles(False)
    yield
    _core.expect_styles(before)
