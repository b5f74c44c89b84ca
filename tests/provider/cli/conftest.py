import pytest
from command import OPENSSL, POLICY, output, write


@pytest.fixture(scope="session")
def key(tmp_path_factory):
    path = tmp_path_factory.mktemp("key") / "rsa.pem"
    output(OPENSSL, "genrsa", "-out", path, "2048")
    return path


@pytest.fixture
def system(tmp_path):
    return write(tmp_path / "system.cnf", POLICY)
