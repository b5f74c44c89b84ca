import functools

import pytest
from harness import Identity, Montlane


@pytest.fixture(scope="session")
def identity(tmp_path_factory):
    """identity("rsa:2048") or identity("P-256"): each is made once, by stock OpenSSL."""
    return functools.cache(functools.partial(Identity.make, tmp_path_factory.mktemp("identities")))


@pytest.fixture
def montlane(tmp_path):
    return Montlane(tmp_path / "montlane")
