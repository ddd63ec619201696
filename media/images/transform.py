"""What a URL asks for, and the exact image that this comes to for a given original."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from caching.problems import Invalid

MAX_SIDE = 4096
FITS = ("cover", "contain", "inside", "outside", "fill")
FORMATS = ("jpeg", "jpg", "png", "webp", "avif", "gif")
PARAMETERS = ("width", "height", "fit", "focus", "format", "quality")
_DEFAULT_QUALITY = {"jpeg": 82, "webp": 80, "avif": 55}
_ANIMATED_FORMATS = ("gif", "webp")
_FRACTION = r"(0|1|0?\.[0-9]{1,20}|1\.0{1,20})"
_FOCUS = re.compile(f"{_FRACTION},{_FRACTION}")


@dataclass(frozen=True)
class Plan:
    """Scale the original to `scaled`, then cut out `width` by `height` at `offset`. Equal plans share one rendition."""

    scaled: tuple[int, int]
    offset: tuple[int, int]
    width: int
    height: int
    frames: int
    format: str
    quality: int

    @property
    def content_type(self) -> str:
        return f"image/{self.format}"

    @property
    def name(self) -> str:
        numbers = (*self.scaled, *self.offset, self.width, self.height, self.quality)
        return f"{'-'.join(map(str, numbers))}.{self.format}"


@dataclass(frozen=True)
class Transform:
    width: int = 0
    height: int = 0
    fit: str = "cover"
    focus: tuple[float, float] = (0.5, 0.5)
    format: str = ""
    quality: int = 0

    def _sizes(self, width: int, height: int) -> tuple[tuple[float, float], tuple[float, float]]:
        """The size to scale to, and the size to cut out. Neither is ever larger than the original."""
        ratios = [wanted / given for wanted, given in ((self.width, width), (self.height, height)) if wanted]
        if len(ratios) == 2 and self.fit in ("cover", "fill"):
            excess = max(1, *ratios)
            box = (self.width / excess, self.height / excess)
            scale = max(ratios) / excess
            return (box if self.fit == "fill" else (width * scale, height * scale)), box
        scale = min(1, MAX_SIDE / max(width, height), (max if self.fit == "outside" else min)(ratios, default=1))
        return (width * scale, height * scale), (width * scale, height * scale)

    def plan(self, content_type: str, width: int, height: int, frames: int) -> Plan:
        scaled, box = ((max(1, round(x)), max(1, round(y))) for x, y in self._sizes(width, height))
        box = (min(box[0], scaled[0]), min(box[1], scaled[1]))
        left, top = (
            min(max(0, round(whole * point - part / 2)), whole - part)
            for whole, part, point in zip(scaled, box, self.focus, strict=True)
        )
        own = content_type.removeprefix("image/")
        chosen = self.format or (own if own in FORMATS else "webp")
        quality = (self.quality or _DEFAULT_QUALITY[chosen]) if chosen in _DEFAULT_QUALITY else 0
        return Plan(scaled, (left, top), *box, frames if chosen in _ANIMATED_FORMATS else 1, chosen, quality)


def _number(query: Mapping[str, str], name: str, highest: int) -> int:
    if not (text := query.get(name)):
        return 0
    if not re.fullmatch("[0-9]{1,4}", text) or not 1 <= int(text) <= highest:
        raise Invalid(f"Must be a whole number from 1 to {highest:,}.", name)
    return int(text)


def _choice(query: Mapping[str, str], name: str, options: Collection[str]) -> str:
    if (text := query.get(name, "")) and text not in options:
        raise Invalid(f"Must be one of {', '.join(options)}.", name)
    return text


def asked_in(query: Mapping[str, str]) -> Transform | None:
    if not any(query.get(name) for name in PARAMETERS):
        return None
    if not (focus := _FOCUS.fullmatch(query.get("focus") or "0.5,0.5")):
        raise Invalid("Must be two fractions from 0 to 1, from the left and from the top, such as 0.5,0.25.", "focus")
    return Transform(
        _number(query, "width", MAX_SIDE),
        _number(query, "height", MAX_SIDE),
        _choice(query, "fit", FITS) or "cover",
        (float(focus[1]), float(focus[2])),
        _choice(query, "format", FORMATS).replace("jpg", "jpeg"),
        _number(query, "quality", 100),
    )
