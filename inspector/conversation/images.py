"""Make images acceptable: labelled as what their bytes are, and within Anthropic's limits."""

import base64
import io
import warnings

from inspector.conversation.losses import Losses
from inspector.model.message import Image
from inspector.tokens.images import FORMATS, dimensions

_OPENINGS = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}
_LONGEST_EDGE, _LONGEST_EDGE_AMONG_MANY, _MANY = 8000, 2000, 20


def media_type(image: Image) -> str:
    """By its first bytes; empty if they are of no type that the APIs take."""
    try:
        start = base64.b64decode(image.base64[:16])
    except ValueError:
        return ""
    if start.startswith(b"RIFF") and start[8:] == b"WEBP":
        return "image/webp"
    return next((name for opening, name in _OPENINGS.items() if start.startswith(opening)), "")


def longest_edge(images: int) -> int:
    """In pixels, for a request to Anthropic with this many."""
    return _LONGEST_EDGE_AMONG_MANY if images > _MANY else _LONGEST_EDGE


def within(image: Image, edge: int, losses: Losses) -> Image | None:
    """Scaled down if it has to be; None if it cannot be decoded."""
    size = dimensions(image)
    if size and max(size) <= edge:
        return image
    scaled = _scaled(image, edge) if size else None
    fate = f"scaled down to {edge:,} px, the most that the API takes" if scaled else "left out, as it cannot be decoded"
    losses.add("image", fate)
    return scaled


def _scaled(image: Image, edge: int) -> Image | None:
    import PIL.Image

    kind, data = "JPEG" if image.media_type == "image/jpeg" else "PNG", io.BytesIO()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            picture = PIL.Image.open(io.BytesIO(base64.b64decode(image.base64)), formats=FORMATS)
            picture.thumbnail((edge, edge))
            picture.save(data, kind)
    except (OSError, ValueError, SyntaxError):
        return None
    return Image(f"image/{kind.lower()}", base64.b64encode(data.getvalue()).decode())
