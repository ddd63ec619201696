import pytest

from caching.ids import new_id
from lumibase.settings.media import bucket_options
from media.storage import store
from tests.support.s3 import S3


@pytest.fixture(autouse=True)
def own_upload_folder(settings, tmp_path):
    settings.UPLOAD_DIR = tmp_path / "uploads"
    store.cache_clear()
    yield
    store.cache_clear()


@pytest.fixture(scope="package")
def s3():
    with S3() as server:
        yield server


@pytest.fixture
def bucket(s3, settings):
    settings.MEDIA_BUCKET = bucket_options(s3.url(new_id()))
    return s3


@pytest.fixture(params=["folder", "bucket"])
def storage(request):
    """Runs a test on each kind of storage."""
    if request.param == "bucket":
        request.getfixturevalue("bucket")
    return store()
