"""Work that nbgrader's libraries repeat for every course, done once for all the tests' courses."""

from contextlib import contextmanager
from functools import cache
from unittest.mock import patch

import jsonschema
import pytest
import sqlalchemy
from nbgrader import api

_COMPILED = {}


@cache
def _dialect():
    engine = sqlalchemy.create_engine("sqlite://")
    engine.connect().close()  # It learns the version of SQLite.
    engine.dispose()
    return engine.dialect


def _create_engine(url, **options):
    """SQLAlchemy keeps compiled statements by dialect, and gives each engine a new one."""
    engine = sqlalchemy.create_engine(url, **options)
    engine.dialect = _dialect()
    engine.update_execution_options(compiled_cache=_COMPILED)
    return engine


@contextmanager
def shortcuts():
    # nbgrader has its own schema checked again with each cell. The cell is still checked.
    schema_is_trusted = patch.object(jsonschema.Draft4Validator, "check_schema", lambda _: None)
    with schema_is_trusted, patch.object(api, "create_engine", _create_engine):
        yield


@pytest.fixture(scope="session", autouse=True)
def shared_shortcuts():
    with shortcuts():
        yield
