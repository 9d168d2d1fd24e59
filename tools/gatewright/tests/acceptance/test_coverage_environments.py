"""Python coverage in a package's own environment, which the registry fills."""

SOURCE = "def sign(x):\n    if x < 0:\n        return -1\n    return 1\n"


def test_an_old_coverage_py_and_the_projects_pytest_cov_give_the_same_figures(repo):
    manifest = """
        [project]
        name = "kit"
        version = "1"
        [dependency-groups]
        dev = ["coverage==7.6.12", "pytest-cov==5.0.0"]
        [build-system]
        requires = ["hatchling"]
        build-backend = "hatchling.build"
        [tool.pytest.ini_options]
        addopts = "--cov=kit --cov-fail-under=100"
    """
    test = "from kit import sign\ndef test_it():\n    assert sign(1)\n"
    repo.write({"kit/pyproject.toml": manifest, "kit/src/kit/__init__.py": SOURCE, "kit/tests/test_it.py": test})
    for command in (["coverage.update"], ["coverage.check", "--jobs", "2"]):
        assert repo.invoke(*command).returncode == 0
        receipt = repo.receipt(command[0])
        assert receipt["tools"]["coverage"] == "7.6.12"
        assert [(row["covered"], row["total"]) for row in receipt["details"]["figures"]] == [(3, 4), (1, 2), (1, 1)]
