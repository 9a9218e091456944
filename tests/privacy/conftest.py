from contextlib import closing

import pytest

from tests.support.people import add_user, signed_in


@pytest.fixture
def console_page(office, db):
    with closing(signed_in(office, add_user(db, "head", "administrator").name)) as client:
        yield lambda path: client.get(path).raise_for_status().text
