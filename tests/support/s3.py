"""A real S3-compatible server, SeaweedFS, on loopback ports."""

import json
import signal
from urllib.parse import quote

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support import services

KEY, SECRET, BUCKET = "tests", "not/secret+at-all", "media"


class S3(services.Process):
    # A polite stop takes it many seconds, and its files are thrown away.
    stop_signal = signal.SIGKILL

    def start(self):
        weed = services.program("weed", "micromamba install -c conda-forge seaweedfs")
        identity = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
        (self.directory / "s3.json").write_text(json.dumps({"identities": [identity]}))
        listeners = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
        options = {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": self.directory,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 2000,
            "volume.max": 30,
            "filer.localSocket": self.directory / "filer.sock",
            "s3": "true",
            "s3.config": self.directory / "s3.json",
            "s3.localSocket": self.directory / "s3.sock",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
            **{name: services.free_port() for name in [*listeners, "s3.port.grpc"]},
        }
        self.launch([weed, "server", *(f"-{name}={value}" for name, value in options.items())], cwd=self.directory)
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.client = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=KEY,
            aws_secret_access_key=SECRET,
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )
        return self.wait_until(lambda: self.client.create_bucket(Bucket=BUCKET), BotoCoreError, ClientError)

    def url(self, prefix, secret=SECRET):
        """A value for LUMIBASE_STORAGE_URL."""
        return f"s3://{KEY}:{quote(secret, safe='')}@{BUCKET}/{prefix}?endpoint={self.endpoint}&region=us-east-1"
