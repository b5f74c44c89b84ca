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


@pytest.fixture(scope="session")
def best_backend(tmp_path_factory):
    return Montlane(tmp_path_factory.mktemp("status")).status()["backend"]


@pytest.fixture
def serving_montlane(tmp_path, best_backend):
    """With its backend named, Montlane serves all that it can, so the counts are the same on every CPU."""
    return Montlane(tmp_path / "montlane", backend=best_backend)
