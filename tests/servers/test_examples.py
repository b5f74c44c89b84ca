"""The examples in config/ work on stock OpenSSL, so that a failure elsewhere is Montlane's."""

import pytest
from harness import haproxy, nginx


@pytest.mark.parametrize("start", [nginx, haproxy])
def test_example_serves(start, tmp_path, identity):
    with start(tmp_path, identity("P-256")) as server:
        assert server.get() == b"hello\n"
