import pytest
from harness import Identity


@pytest.fixture(scope="session")
def identity(tmp_path_factory):
    return Identity.make(tmp_path_factory.mktemp("identity"), "rsa:2048")
