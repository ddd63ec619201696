import logging
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage
from storages.utils import safe_join

from caching.problems import Unavailable
from media.storage import spool

logger = logging.getLogger(__name__)
_TRANSFER = TransferConfig(max_concurrency=4, max_io_queue=16)


@contextmanager
def _translated(name: str) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, Boto3Error, ClientError) as error:
        code = error.response["Error"].get("Code") if isinstance(error, ClientError) else type(error).__name__
        if code in ("404", "NoSuchKey"):
            raise FileNotFoundError(name) from None
        logger.error("The bucket failed on %s: %s", name, error)
        raise Unavailable(f"The file storage failed with {code}. Try again shortly.") from None


class Bucket:
    """django-storages finds the credentials and connects. Its files download whole, so transfers use its client."""

    def __init__(self, options: dict[str, str]) -> None:
        config = Config(
            s3={"addressing_style": options.get("addressing_style", "auto")},
            signature_version="s3v4",
            connect_timeout=3,
            read_timeout=30,
            retries={"mode": "standard", "total_max_attempts": 3},
            max_pool_connections=50,
            # Many S3-compatible servers refuse the trailing checksums that AWS prefers.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        self._storage = S3Storage(**options, client_config=config)
        self._client = self._storage.connection.meta.client

    def _object(self, name: str) -> dict[str, str]:
        return {"Bucket": self._storage.bucket_name, "Key": safe_join(self._storage.location, name)}

    def put(self, name: str, path: Path, content_type: str, content_hash: str = "") -> None:
        details = {"ContentType": content_type, "Metadata": {"contentHash": content_hash} if content_hash else {}}
        with _translated(name):
            self._client.upload_file(str(path), **self._object(name), ExtraArgs=details, Config=_TRANSFER)

    def read(self, name: str, start: int, length: int) -> Generator[bytes, None, None]:
        if not length:
            return spool.chunks(BytesIO(), 0)
        with _translated(name):
            found = self._client.get_object(**self._object(name), Range=f"bytes={start}-{start + length - 1}")
        return spool.chunks(found["Body"], length)

    @contextmanager
    def local(self, name: str) -> Iterator[Path]:
        with spool.scratch_file() as path:
            with _translated(name):
                self._client.download_file(**self._object(name), Filename=str(path), Config=_TRANSFER)
            yield path

    def size(self, name: str) -> int:
        with _translated(name):
            return self._client.head_object(**self._object(name))["ContentLength"]

    def delete(self, name: str) -> None:
        with _translated(name):
            self._client.delete_object(**self._object(name))

    def walk(self, folder: str) -> Iterator[str]:
        bucket, prefix = self._object(f"{folder}/").values()
        with _translated(folder):
            for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix):
                names = (entry["Key"].removeprefix(prefix) for entry in page.get("Contents", ()))
                yield from (name for name in names if name and not name.endswith("/"))
