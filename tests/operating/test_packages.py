"""What .ci/stages/packages has built and installed from a clone that no longer exists."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import run
from host import NEEDS_TO_LOOK_INTO_SERVERS, running_host

MADE = Path(os.environ.get("MONTLANE_PACKAGES", ""))


def package(pattern):
    (found,) = MADE.glob(pattern)
    return found


@pytest.fixture(params=["prefix", "deb", "rpm"])
def prefix(request, tmp_path):
    if request.param == "prefix":
        shutil.copytree(MADE / "any where", tmp_path / "moved $ #", symlinks=True)
        return tmp_path / "moved $ #"
    if request.param == "deb":
        run("dpkg-deb", "--extract", package("old/*.deb"), tmp_path)
    else:
        where = ["--dbpath", tmp_path / "database", "--prefix", tmp_path / "usr"]
        run("rpm", "--install", "--nodeps", *where, package("old/*.rpm"))
    return tmp_path / "usr"


def sign(prefix, tmp_path, identity, *settings):
    """The counters after one signature by the installed provider."""
    montlane, stats, config = prefix / "bin/montlane", tmp_path / "stats", tmp_path / "openssl.cnf"
    shutil.rmtree(stats, ignore_errors=True)
    run(montlane, "config", "--output", config, *(f"--set={setting}" for setting in (f"stats_dir={stats}", *settings)))
    run("env", f"OPENSSL_CONF={config}", "openssl", "dgst", "-sign", identity.key, "-out", os.devnull, os.devnull)
    return json.loads(run(montlane, "stats", stats, "--json"))["rows"]


def test_it_works_without_the_checkout(prefix, tmp_path, identity):
    (row,) = sign(prefix, tmp_path, identity, "backend=portable")
    assert (row["op"], row["backend"]) == ("rsa_private", "portable")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_the_threads_companion_is_found(prefix, tmp_path, identity):
    (row,) = sign(prefix, tmp_path, identity, "threads=2", "split=primes")
    assert row["mode"] == "threads"


def test_the_gpu_companion_is_found(prefix, tmp_path):
    montlane = prefix / "bin/montlane"
    run(montlane, "config", "--output", tmp_path / "openssl.cnf", "--set", "gpu=always")
    found = run(
        "env", f"OPENSSL_CONF={tmp_path}/openssl.cnf", f"POCL_CACHE_DIR={MADE}/pocl", montlane, "status", "--json"
    )
    assert json.loads(found)["gpu"]


def test_the_librarys_example_builds_and_runs(prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix)  # pkg-config cannot pass odd characters on
    (description,) = (tmp_path / "link").glob("**/montlane.pc")
    flags = run("pkg-config", "--cflags", "--libs", description).split()
    run("cc", prefix / "share/doc/montlane/sign_batch.c", *flags, "-o", tmp_path / "example")
    assert run("env", f"LD_LIBRARY_PATH={description.parents[1]}", tmp_path / "example")


def test_it_needs_nothing_newer_than_glibc_2_34_and_openssl_3_0_2():
    assert "libc6 (>= 2.34), libssl3 (>= 3.0.2) " in run("dpkg-deb", "--field", package("old/*.deb"), "Depends")
    needs = run("rpm", "--query", "--requires", "--package", package("old/*.rpm"))
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)) <= 34
    assert set(re.findall(r"OPENSSL_([\d.]+)", needs)) == {"3.0.0"}
    assert not re.search("omp|OpenCL", needs.replace("Compressed", ""))


def test_packages_switch_nothing_on(tmp_path):
    run("dpkg-deb", "--raw-extract", package("old/*.deb"), tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"DEBIAN", "usr"}
    assert {path.name for path in (tmp_path / "DEBIAN").iterdir()} == {"control", "md5sums"}
    files = run("rpm", "--query", "--list", "--package", package("old/*.rpm")).split()
    assert all(file.startswith("/usr/") for file in files)
    assert run("rpm", "--query", "--scripts", "--package", package("old/*.rpm")) == ""


@NEEDS_TO_LOOK_INTO_SERVERS
@pytest.mark.parametrize("service", ["nginx", "haproxy"])
def test_upgrade_downgrade_and_removal_by_dpkg(tmp_path, identity, service):
    old, new = package("old/*.deb"), package("new/*.deb")
    with running_host(tmp_path, service, identity) as host:
        host.shell(f"apt install {old}")
        host.follow("On")
        for before, after in ((old, new), (new, old)):
            with host.under_load():
                host.shell(f"apt install {after}")
                assert (host.status()["version"], host.status()["restart_needed"]) == (before.name.split("_")[1], True)
                host.reload()
            assert (host.status()["version"], host.status()["restart_needed"]) == (after.name.split("_")[1], False)
            assert host.signatures_for(3) == 3
        (program,) = json.loads(host.shell("montlane stats run/montlane/$service --json"))["programs"]
        assert len(program["versions"]) == 2
        with host.under_load():
            host.shell("apt remove montlane")
            host.reload()
        assert not host.status()["active"]
