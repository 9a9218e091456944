"""Real servers for the whole run, and for each test a fresh copy of a database that the migrations built."""

import gc
import os
import sys
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
from fastapi.testclient import TestClient

from app.db import Database, migrate
from app.local import programs, tesseract
from app.local.postgres import Postgres
from app.reading import reader
from app.reading.doubts import Doubt
from app.settings import ReadingSettings, Settings
from tests.support.apps import an_app
from tests.support.callback_server import CallbackServer
from tests.support.extra_servers import need
from tests.support.mongo_server import MONGODB, MongoServer
from tests.support.office import SECRET, TOKEN, Office
from tests.support.processes import Processes
from tests.support.queue import Queue
from tests.support.redis_server import RedisServer
from tests.support.smtp_server import SmtpServer

SHARED = Path(__file__).parents[2] / "shared"

# Imports and collection make millions of objects that stay, and by default each 700 start a collection.
gc.set_threshold(50_000)


def pytest_collection_modifyitems(items):
    """The tests of the whole system are the longest. Were they last, a core would stand idle at the end."""
    items.sort(key=lambda item: item.path.parent.name != "system")


@pytest.fixture(scope="session", autouse=True)
def _no_settings_from_the_developer():
    with pytest.MonkeyPatch.context() as patch:
        for name in Settings.model_fields:
            patch.delenv(name.upper(), raising=False)
        for settings in (ReadingSettings, Settings):
            patch.setitem(settings.model_config, "env_file", None)
        yield


@pytest.fixture(scope="session", autouse=True)
def _tesseract_on_demand():
    tesseract.fetch_on_demand()


@pytest.fixture(autouse=True)
def reader_faults(monkeypatch):
    """A reader's exception becomes a review, which many a test would accept. So it fails the test, too."""
    faults, give_up = [], reader.give_up

    def noting(mail, doubt):
        if doubt is Doubt.UNREADABLE:
            faults.append(sys.exception())
        return give_up(mail, doubt)

    monkeypatch.setattr(reader, "give_up", noting)
    yield faults
    if faults:
        raise faults[0]


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the labelled mail in ../shared is not there")
    return SHARED


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres"), durable=False) as server:
        with psycopg.connect(server.url, autocommit=True) as admin:
            admin.execute("CREATE DATABASE migrated")
        migrate(server.url.replace("/postgres?", "/migrated?"))
        yield server


@pytest.fixture
def new_database(postgres):
    with psycopg.connect(postgres.url, autocommit=True) as admin:
        names, quickly = [], "STRATEGY FILE_COPY" if admin.info.server_version >= 150_000 else ""

        def create(template):
            names.append(f"test_{uuid4().hex}")
            admin.execute(f"CREATE DATABASE {names[-1]} TEMPLATE {template} {quickly}")
            return postgres.url.replace("/postgres?", f"/{names[-1]}?")

        yield create
        for name in names:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def database_url(new_database):
    return new_database("migrated")


@pytest.fixture
def db(database_url):
    with closing(Database(database_url)) as database:
        yield database


@pytest.fixture
def redis_server(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def mongo(tmp_path):
    need("MongoDB", programs.find(MONGODB))
    with MongoServer(tmp_path / "mongo") as server:
        yield server


@pytest.fixture
def callback():
    with CallbackServer() as server:
        yield server


@pytest.fixture
def smtp():
    with SmtpServer() as server:
        yield server


@pytest.fixture
def more_settings():
    """Override this in a module to change `settings`, and so `office` and `processes`."""
    return {}


@pytest.fixture
def settings(database_url, more_settings):
    quick = {"min_backoff_seconds": 0.01, "max_backoff_seconds": 0.05}
    given = {
        "database_url": database_url,
        "webhook_secret": SECRET,
        "api_token": TOKEN,
        "spot_check_share": 0,
    }
    return Settings(**given | quick | more_settings)


@pytest.fixture
def office(settings):
    """The API in this process, with a worker that runs when told to."""
    with TestClient(an_app(settings)) as client:
        yield Office(client, settings)


@pytest.fixture
def processes(settings, tmp_path):
    with Processes(settings, tmp_path, os.environ) as started:
        yield started
    assert not started.events("a reader raised, so a person reads this reply")


@pytest.fixture
def queue(db):
    return Queue(db)
