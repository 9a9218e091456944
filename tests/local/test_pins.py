import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = [line.split(" ;")[0].split("==") for line in lines if not line.startswith("#")]

    unpinned = [
        wanted.name
        for wanted in (Requirement(line) for group in groups for line in group)
        if not any(
            name == canonicalize_name(wanted.name) and version in wanted.specifier for name, version in pins
        )
    ]

    assert unpinned == [], "run scripts/pin"
