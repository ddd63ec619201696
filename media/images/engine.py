"""The pixel work, in libvips."""

import ctypes
import logging
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from caching.problems import Invalid
from media.images.transform import Plan

_LOADERS = ("Jpeg", "Png", "Webp", "Nsgif", "Heif", "Tiff")
_ANIMATED_LOADERS = ("gifload", "webpload")
_PLACEHOLDER_PIXELS = 16


@cache
def _vips() -> Any:
    # Imported here, so that a process that makes no image never pays for the library.
    import pyvips

    logging.getLogger("pyvips").setLevel(logging.ERROR)
    pyvips.cache_set_max(0)
    pyvips.operation_block_set("VipsForeignLoad", True)
    for loader in _LOADERS:
        pyvips.operation_block_set(f"VipsForeignLoad{loader}", False)
    return pyvips


@contextmanager
def _decoding() -> Iterator[Any]:
    try:
        yield _vips().Image
    except _vips().Error:
        # The library's own message holds paths of the server.
        raise Invalid("The image is damaged or cut off, and cannot be read.") from None
    finally:
        # glibc would keep some 60 MiB of freed pixels for as long as the worker lives.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)


def measure(path: Path) -> tuple[int, int, int]:
    """The width and height as displayed, and the number of frames, from the header alone."""
    with _decoding() as images:
        image = images.new_from_file(str(path))
        on_its_side = image.get_typeof("orientation") and image.get("orientation") > 4
        frames = image.get_n_pages() if image.get("vips-loader") in _ANIMATED_LOADERS else 1
        return (image.height, image.width, frames) if on_its_side else (image.width, image.height, frames)


def _resized(images: Any, path: Path, width: int, height: int, *, animated: bool = False, size: str) -> Any:
    """Upright and in sRGB. Converting costs time, so it is left out for a file that names no other colour space."""
    header = images.new_from_file(str(path))
    converted = header.get_typeof("icc-profile-data") or header.interpretation == "cmyk"
    colour = {"output_profile": "srgb"} if converted else {}
    options = "[fail_on=truncated,n=-1]" if animated else "[fail_on=truncated]"
    return images.thumbnail(f"{path}{options}", width, height=height, size=size, fail_on="truncated", **colour)


def placeholder(path: Path) -> str:
    """A data URL of a few hundred bytes. Making it decodes the image, which proves that it can be."""
    with _decoding() as images:
        tiny = _resized(images, path, _PLACEHOLDER_PIXELS, _PLACEHOLDER_PIXELS, size="down")
        return "data:image/webp;base64," + b64encode(tiny.webpsave_buffer(Q=40, keep="none")).decode()


def _cropped(image: Any, plan: Plan) -> Any:
    if (plan.width, plan.height) == plan.scaled:
        return image
    if plan.frames == 1:
        return image.crop(*plan.offset, plan.width, plan.height)
    # Frames lie one below another. Cutting each out and joining them would take time by the square of their number.
    x, y = _vips().Image.xyz(plan.width, plan.height * plan.frames).bandsplit()
    row = y % plan.height
    frame = ((y - row) / plan.height).rint()
    source = (x + plan.offset[0]).bandjoin(frame * plan.scaled[1] + row + plan.offset[1]).cast("uint")
    film = image.mapim(source, interpolate=_vips().Interpolate.new("nearest")).copy()
    film.set_type(_vips().GValue.gint_type, "page-height", plan.height)
    return film


def _encoded(image: Any, plan: Plan) -> bytes:
    match plan.format:
        case "jpeg":
            opaque = image.flatten(background=255) if image.hasalpha() else image
            return opaque.jpegsave_buffer(Q=plan.quality, optimize_coding=True, keep="none")
        case "webp":
            return image.webpsave_buffer(Q=plan.quality, effort=2, keep="none")
        case "avif":
            return image.heifsave_buffer(Q=plan.quality, compression="av1", bitdepth=8, effort=1, keep="none")
        case "gif":
            return image.gifsave_buffer(effort=1, keep="none")
        case _:
            return image.pngsave_buffer(keep="none")


def render(path: Path, plan: Plan) -> bytes:
    """No metadata is kept."""
    with _decoding() as images:
        return _encoded(
            _cropped(_resized(images, path, *plan.scaled, animated=plan.frames > 1, size="force"), plan), plan
        )
