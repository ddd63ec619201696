"""What a file is, going by its bytes."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import filetype
from django.conf import settings

from caching.problems import Invalid, TooLarge
from media.images import engine

SVG = "image/svg+xml"
WEB_IMAGES = {"image/jpeg", "image/png", "image/apng", "image/gif", "image/webp", "image/avif"}
MAX_FRAMES = 5000
_CAMERA_FORMATS = ("jpg", "heic", "avif", "tif", "cr2", "jxl")
_SVG_ROOT = re.compile(rb"<svg\s[^>]{0,4000}>")
_SVG_ATTRIBUTE = re.compile(rb"""\s(width|height|viewBox)\s*=\s*["']([^"']*)""")


@dataclass(frozen=True)
class Facts:
    content_type: str
    width: int | None = None
    height: int | None = None
    frames: int = 0
    placeholder: str = ""


def _of_raster(path: Path, content_type: str) -> Facts:
    width, height, frames = engine.measure(path)
    if width * height * frames > settings.MEDIA_MAX_PIXELS:
        size = f"{width:,} × {height:,} pixels" + (f" in each of {frames:,} frames" if frames > 1 else "")
        raise TooLarge(f"The image has {size}, over the limit of {settings.MEDIA_MAX_PIXELS // 10**6} megapixels.")
    if frames > MAX_FRAMES:
        raise TooLarge(f"The image has {frames:,} frames, over the limit of {MAX_FRAMES:,}.")
    placeholder = engine.placeholder(path)
    # libvips reads only the first frame of an animated PNG, so it is left as it is.
    return Facts(content_type, width, height, 0 if content_type == "image/apng" else frames, placeholder)


def _of_svg(path: Path) -> Facts:
    """The drawing is never parsed or rendered here."""
    with path.open("rb") as file:
        root = _SVG_ROOT.search(file.read(16_384))
    given = dict(_SVG_ATTRIBUTE.findall(root[0])) if root else {}
    stated = [given.get(name, b"").removesuffix(b"px") for name in (b"width", b"height")]
    for lengths in (stated, given.get(b"viewBox", b"").replace(b",", b" ").split()[2:]):
        with suppress(ValueError, OverflowError):
            width, height = (round(float(length)) for length in lengths)
            if 0 < width < 10**6 and 0 < height < 10**6:
                return Facts(SVG, width, height)
    return Facts(SVG)


def of(path: Path, claimed_type: str) -> Facts:
    """Refuses an image that is too large or cannot be read."""
    kind = filetype.image_match(path)
    if kind and kind.mime in (*WEB_IMAGES, "image/tiff"):
        try:
            return _of_raster(path, kind.mime)
        except Invalid:
            # A camera's raw file begins like a TIFF, and a text may begin with GIF. They are kept as plain files.
            if claimed_type in WEB_IMAGES:
                raise
    if claimed_type in WEB_IMAGES:
        if kind is None:
            raise Invalid(f"The file is named or sent as {claimed_type}, but is damaged or no image.")
        return Facts(kind.mime)
    return _of_svg(path) if claimed_type == SVG else Facts(claimed_type)


def may_be_photo(path: Path, content_type: str) -> bool:
    """Also true for formats that are stored but not transformed, such as HEIC and cameras' raw files."""
    kind = filetype.image_match(path)
    return (content_type.startswith("image/") and content_type != SVG) or bool(
        kind and kind.extension in _CAMERA_FORMATS
    )
