"""The scripts, in a checkout of their own whose pip only notes what it is asked for."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

PIP = """
import pathlib, sys
if "install" in sys.argv:
    print("installing", sys.argv[-1])
    if pathlib.Path("offline").exists():
        sys.exit(1)
    for name in ("sortroom", "pytest"):
        command = pathlib.Path(sys.prefix, "bin", name)
        command.write_text('#!/bin/sh\\npwd -P; printf "%s\\\\n" "$@"')
        command.chmod(0o755)
"""


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "a checkout"
    shutil.copytree(Path(__file__).parents[2] / "scripts", root / "scripts")
    (root / "pyproject.toml").touch()
    (root / "constraints.txt").touch()
    venv.create(root / ".venv", symlinks=True)
    [site_packages] = root.glob(".venv/lib/*/site-packages")
    (site_packages / "pip.py").write_text(PIP)
    return root


def script(checkout, name, *arguments, python=sys.executable):
    command = [f"{checkout.name}/scripts/{name}", *arguments]
    environment = os.environ | {"PYTHON": python}
    return subprocess.run(command, cwd=checkout.parent, env=environment, capture_output=True, text=True)


def test_the_command_gets_the_callers_folder_arguments_and_standard_output(checkout):
    assert script(checkout, "run").stdout.splitlines() == [str(checkout.parent), "demo"]
    assert script(checkout, "run", "read", "my mail").stdout.splitlines()[1:] == ["read", "my mail"]


def test_libraries_are_installed_again_only_when_more_or_others_are_needed(checkout):
    assert "installing .\n" in script(checkout, "run").stderr
    assert script(checkout, "run").stderr == ""
    assert "installing .[dev]\n" in script(checkout, "test").stderr
    assert script(checkout, "run").stderr == ""

    (checkout / "constraints.txt").write_text("rich==15.0.0\n")
    assert "installing .\n" in script(checkout, "run").stderr


def test_a_failed_installation_is_taken_up_again(checkout):
    (checkout / "offline").touch()
    assert script(checkout, "run").returncode == 1

    (checkout / "offline").unlink()
    assert script(checkout, "run").stdout.endswith("demo\n")


def test_from_another_folder_all_tests_run_unless_some_are_named(checkout):
    everything = str(checkout / "tests")
    (checkout / "test_one.py").touch()

    assert everything in script(checkout, "test", "-k", "money").stdout.splitlines()
    assert everything not in script(checkout, "test", "a checkout/test_one.py::test_it").stdout.splitlines()


def test_an_unfit_python_is_named(checkout):
    assert "PYTHON=false is not Python 3.11 or newer" in script(checkout, "run", python="false").stderr
