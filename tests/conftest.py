import atexit
import os
import shutil
import tempfile
from pathlib import Path

import django
import pytest
from hypothesis import settings

from tests.needs import require

# Before Django reads its settings: no test may touch the user's own data folder.
os.environ["RELSIFT_HOME"] = tempfile.mkdtemp(prefix="relsift-tests-")
os.environ["RELSIFT_ENTAILMENT_MODELS"] = ""  # The tests that want one name it.
for name in ("DATABASE_URL", "REDIS_URL"):
    os.environ[name] = os.environ[f"TEST_{name}"] if os.environ.get("TEST_SETUP") == "team" else ""
os.environ["RELSIFT_URL"] = ""
os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
atexit.register(shutil.rmtree, os.environ["RELSIFT_HOME"], ignore_errors=True)
django.setup()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    # Parallel workers would inherit it, and start Django in this data folder before they make their own.
    del os.environ["DJANGO_SETTINGS_MODULE"]


@pytest.fixture(scope="session")
def services():
    present = os.environ.get("TEST_DATABASE_URL") and os.environ.get("TEST_REDIS_URL")
    require(present, "it needs PostgreSQL and Redis: .ci/services make test")


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def entailment_model():
    """The smallest of the default models, from the hub."""
    from mlcore.errors import InputError
    from mlcore.flags.entailment import load_model
    from mlcore.flags.questions import ENGLISH_MODELS

    try:
        load_model(ENGLISH_MODELS[0])
    except InputError as error:
        pytest.skip(str(error))
    return ENGLISH_MODELS[0]


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    from tests.made_up import save_tiny_encoder

    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def pipeline():
    from mlcore.parses import parser

    problem = parser.problem(parser.DEFAULT)
    require(not problem, problem)
    return parser.DEFAULT
