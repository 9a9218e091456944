"""The image, the Compose file and the systemd units, as far as that goes without their engines."""

import configparser
import re
import shutil
import tomllib
from zipfile import ZipFile

import pytest
import yaml
from hatchling.builders.wheel import WheelBuilder

from app.settings import Settings
from tests.support.processes import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text()
COMPOSE = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]


@pytest.fixture
def least_kill_delay():
    """The drain, and the margin that docs/settings.md asks for."""
    return Settings().shutdown_timeout + 5


def test_the_wheel_from_dockers_context_has_every_file_that_the_checkout_has(tmp_path):
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    context = [rule[1:] for rule in rules if rule.startswith("!")]
    for name in context:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, tmp_path)

    [wheel] = WheelBuilder(str(tmp_path)).build(directory=str(tmp_path / "dist"), versions=["standard"])

    def files(folder):
        found = (path for path in (ROOT / folder).rglob("*") if "__pycache__" not in path.parts)
        return {str(path.relative_to(ROOT)) for path in found if path.is_file()}

    with ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if name.startswith("app/")}
    assert packed == files("app") | {f"app/{name}" for name in files("migrations")}
    assert "*" in rules and "constraints.txt" in context


def test_the_images_pg_dump_fits_both_databases():
    [database] = yaml.safe_load((ROOT / "render.yaml").read_text())["databases"]
    [client] = re.findall(r"postgresql-client-(\d+)", DOCKERFILE)

    assert database["postgresMajorVersion"] == client
    assert COMPOSE["postgres"]["image"] == f"postgres:{client}"


def test_the_image_is_not_roots_and_has_only_extras_that_exist():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]

    assert int(re.findall(r"^USER (\d+)$", DOCKERFILE, re.MULTILINE)[-1]) > 0
    assert set(re.search(r"^ARG EXTRAS=(.*)", DOCKERFILE, re.MULTILINE)[1].split(",")) <= set(extras)


@pytest.mark.parametrize("process", ["web", "worker"])
def test_compose_migrates_first_and_waits_for_the_drain(process, least_kill_delay):
    assert COMPOSE[process]["depends_on"]["migrate"] == {"condition": "service_completed_successfully"}
    assert int(COMPOSE[process]["stop_grace_period"].removesuffix("s")) >= least_kill_delay


def test_compose_opens_one_port_and_only_to_the_host():
    assert [port for service in COMPOSE.values() for port in service.get("ports", [])] == [
        "127.0.0.1:8000:8000"
    ]


@pytest.mark.parametrize("process", ["web", "worker"])
def test_systemd_waits_for_the_drain(process, least_kill_delay):
    unit = configparser.ConfigParser()
    unit.read(ROOT / f"deploy/sortroom-{process}.service")

    assert unit.getint("Service", "TimeoutStopSec") >= least_kill_delay
