import pytest
from django.urls import reverse

from mlbackend.learners.contract import Setup
from tests.helpers import SCHEME


@pytest.fixture(scope="session")
def setup(tmp_path_factory):
    return Setup(SCHEME, "sentence-transformers/all-MiniLM-L6-v2", tmp_path_factory.mktemp("features"))


@pytest.fixture
def site(client, lead, project):
    client.force_login(lead)
    client.url = lambda name, *numbers: reverse(name, args=[project.slug, *numbers])
    return client


@pytest.fixture
def no_encoder(settings, tmp_path):
    """The CRF then stands in for `quick`, and trains in a moment."""
    settings.ENCODER = str(tmp_path / "no-such-encoder")
