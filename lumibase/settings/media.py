"""Where uploads are stored, and the limits on them."""

from urllib.parse import parse_qsl, unquote, urlsplit

from lumibase import environment
from lumibase.settings.database import DATA_DIR

_BUCKET_OPTIONS = {"endpoint": "endpoint_url", "region": "region_name", "addressing": "addressing_style"}


def bucket_options(url: str) -> dict[str, str]:
    if not url:
        return {}
    parts = urlsplit(url)
    options = {_BUCKET_OPTIONS[name]: value for name, value in parse_qsl(parts.query, strict_parsing=True)}
    if (
        parts.scheme != "s3"
        or not parts.hostname
        or parts.port
        or urlsplit(options.get("endpoint_url", "https:")).scheme not in ("http", "https")
        or options.get("addressing_style", "path") not in ("path", "virtual")
    ):
        raise ValueError
    if parts.username:
        options |= {"access_key": unquote(parts.username), "secret_key": unquote(parts.password or "")}
    return options | {"bucket_name": parts.hostname, "location": unquote(parts.path).strip("/")}


UPLOAD_DIR = DATA_DIR / "uploads"
MEDIA_BUCKET = environment.parsed(
    "LUMIBASE_STORAGE_URL",
    bucket_options,
    "a URL such as s3://KEY:SECRET@bucket/prefix?endpoint=https://host&region=auto",
)
MEDIA_MAX_BYTES = environment.number("LUMIBASE_MEDIA_MAX_MB", 5120, minimum=1) << 20
MEDIA_MAX_PIXELS = environment.number("LUMIBASE_MEDIA_MAX_MEGAPIXELS", 150, minimum=1) * 1_000_000
MEDIA_KEEP_LOCATION = environment.flag("LUMIBASE_MEDIA_KEEP_LOCATION")
MEDIA_KEEP_HOURS = environment.number("LUMIBASE_MEDIA_KEEP_HOURS", 24, minimum=1)

RENDITIONS_PER_ASSET = environment.number("LUMIBASE_RENDITIONS_PER_ASSET", 100, minimum=1)
RENDITION_BYTES_PER_ASSET = environment.number("LUMIBASE_RENDITION_MB_PER_ASSET", 64, minimum=1) << 20
RENDITION_RATE_LIMIT = environment.number("LUMIBASE_RENDITION_RATE_LIMIT", 600)

IMGPROXY_URL = environment.url("IMGPROXY_URL")
IMGPROXY_KEY = environment.parsed("IMGPROXY_KEY", bytes.fromhex, "hexadecimal")
IMGPROXY_SALT = environment.parsed("IMGPROXY_SALT", bytes.fromhex, "hexadecimal")
_CLOUDFLARE_IMAGES = environment.flag("CF_IMAGE_RESIZING")
_IMGPROXY = environment.together("IMGPROXY_URL", "IMGPROXY_KEY", "IMGPROXY_SALT")
IMAGE_RESIZER = "imgproxy" if _IMGPROXY else "cloudflare" if _CLOUDFLARE_IMAGES else ""
