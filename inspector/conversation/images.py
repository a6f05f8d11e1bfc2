"""This module makes images acceptable to a provider, by finding their true type and scaling them to its limits."""

import base64
import io
import math
import warnings
from typing import TYPE_CHECKING

from inspector.conversation.losses import Losses
from inspector.model.message import Image
from inspector.text import for_models
from inspector.tokens.images import FORMATS, dimensions

if TYPE_CHECKING:
    import PIL.Image

_OPENINGS = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}
_READABLE = (*FORMATS, "BMP", "TIFF", "AVIF")
_JPEG_QUALITY = 85
_SMALLER_BY = 0.8


def media_type(image: Image) -> str:
    """Return the image's media type as its first bytes show it, or "" if the APIs take no such type."""
    try:
        start = base64.b64decode(image.base64[:16])
    except ValueError:
        return ""
    if start.startswith(b"RIFF") and start[8:] == b"WEBP":
        return "image/webp"
    return next((name for opening, name in _OPENINGS.items() if start.startswith(opening)), "")


def within(image: Image, edge: int, losses: Losses) -> Image | None:
    """Return the image, scaled down if a side is over `edge` pixels, or None if it cannot be decoded."""
    size = dimensions(image)
    if size and max(size) <= edge:
        return image
    scaled = redrawn(image, edge) if size else None
    fate = f"scaled down to {edge:,} px, the most that the API takes" if scaled else "left out, as it cannot be decoded"
    losses.add("image", fate)
    return scaled


def decoded(image: Image) -> "PIL.Image.Image | None":
    """Decode the whole image with Pillow, or return None if that fails, as it does for a truncated file."""
    import PIL.Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            PIL.Image.init()
            formats = [name for name in _READABLE if name in PIL.Image.OPEN]
            picture = PIL.Image.open(io.BytesIO(base64.b64decode(image.base64)), formats=formats)
            picture.load()
    except (OSError, ValueError, SyntaxError, EOFError, PIL.Image.DecompressionBombError):
        return None
    return picture


def redrawn(image: Image, edge: int, length: float = math.inf) -> Image | None:
    """Encode the image again with at most `edge` pixels a side and `length` characters of base64.

    The image loses only as much detail as it must. The result is None if it cannot be decoded.
    """
    import PIL.ImageOps

    if (picture := decoded(image)) is None:
        return None
    kind = "JPEG" if picture.format == "JPEG" else "PNG"
    picture = PIL.ImageOps.exif_transpose(picture)
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    while True:
        picture.thumbnail((edge, edge))
        result = _encoded(picture, kind)
        if len(result.base64) <= length or max(picture.size) == 1:
            return result
        if kind == "JPEG":
            edge = max(1, int(max(picture.size) * _SMALLER_BY))
        kind = "JPEG"


def placeholder() -> Image:
    """Return a small picture of a notice, to replace one broken image in a row that also has sound ones.

    A stub cannot be used there, because it would replace all the row's images.
    """
    import PIL.Image
    import PIL.ImageDraw

    picture = PIL.Image.new("RGB", (360, 32), "white")
    PIL.ImageDraw.Draw(picture).text((8, 10), for_models.REFUSED.format(what="an image"), fill="black")
    return _encoded(picture, "PNG")


def _encoded(picture: "PIL.Image.Image", kind: str) -> Image:
    import PIL.Image

    if kind == "JPEG" and picture.mode == "RGBA":
        picture = PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    data = io.BytesIO()
    picture.save(data, kind, quality=_JPEG_QUALITY)
    return Image(f"image/{kind.lower()}", base64.b64encode(data.getvalue()).decode())
