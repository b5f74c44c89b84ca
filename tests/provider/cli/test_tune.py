"""montlane tune, and its file's way to the provider."""

import pytest
from command import MONTLANE, attempt, generate, output, status, write


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """The file and the output of a run that has time for only the first few rules."""
    file = tmp_path_factory.mktemp("tune") / "a tuning file"
    return file, output(MONTLANE, "tune", "--output", file, "--seconds", "2", "--set", "gpu=off")


def first_routes(config):
    return status(config)["routes"][0]["routes"]


def test_it_shows_progress_and_leaves_only_its_file(tuned):
    file, printed = tuned
    rules = file.read_text().split("threads\n")[1].splitlines()[:-1]
    assert rules[0].split()[:2] == ["rsa_private", "512"]
    for number, rule in enumerate(rules, 1):
        assert f"{number}/" in printed
        assert rule.split()[4] == "never"
    assert list(file.parent.iterdir()) == [file]


def test_the_provider_follows_the_file(tuned, system, tmp_path):
    heading = tuned[0].read_text().split("rsa_private")[0]
    for rule, routes in {"never 2": ["delegated"], "1 never": ["single"], "1 2": ["single", "batch"]}.items():
        file = write(tmp_path / "edited", f"{heading}rsa_private 512 {rule} never 1\nend\n")
        config = generate(system, "--set", f"tuning_file={file}")
        assert status(config)["warnings"] == []
        assert [step["route"] for step in first_routes(config)] == routes


@pytest.mark.parametrize(("old", "new", "cause"), [("\ncpu", "\ncpu Other", "another CPU"), ("\nend", "", "cut short")])
def test_a_bad_file_is_reported_and_ignored(tuned, system, tmp_path, old, new, cause):
    built_in = status(generate(system))["routes"]
    file = write(tmp_path / "bad", tuned[0].read_text().replace(old, new))
    found = status(generate(system, "--set", f"tuning_file={file}"))
    assert found["active"]
    assert cause in " ".join(found["warnings"])
    assert found["routes"] == built_in


def test_it_overwrites_only_a_tuning_file(tuned, tmp_path):
    other = write(tmp_path / "openssl.cnf", "precious\n")
    for path, cause in {other: "not a tuning file", tmp_path: "not a tuning file", other / "x": "cannot write"}.items():
        done = attempt(MONTLANE, "tune", "--output", path)
        assert (done.returncode, done.stdout) == (1, "")
        assert cause in done.stderr
    assert other.read_text() == "precious\n"
    damaged = write(tmp_path / "damaged", tuned[0].read_text()[:150])
    output(MONTLANE, "tune", "--output", damaged, "--seconds", "0.05", "--set", "gpu=off")
    assert damaged.read_text().endswith("\nend\n")
