"""Estimate an image's tokens from its width and height. The length of its base64 data does not matter."""

import base64
import io
import math
import warnings

from inspector.model.message import Image
from inspector.model.providers import is_claude_from

# This is Anthropic's published rule. Other providers' figures are similar, and reported usage corrects the rest.
_PIXELS_PER_TOKEN = 750
_LONGEST_EDGE = 1568
_MOST_TOKENS = 1600
# From Opus 4.7 on, Claude takes larger images, at a token for each patch.
_PATCH, _LONGEST_PATCHED_EDGE, _MOST_PATCHES = 28, 2576, 4784
TYPICAL_TOKENS = 1200
FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def dimensions(image: Image) -> tuple[int, int] | None:
    """Return the image's width and height, or None if it is unreadable. Only the header is parsed, never the pixels."""
    import PIL.Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return PIL.Image.open(io.BytesIO(base64.b64decode(image.base64)), formats=FORMATS).size
    except (OSError, ValueError, PIL.Image.DecompressionBombError):
        return None


def image_tokens(image: Image, model: str = "") -> int:
    size = dimensions(image)
    if size is None:
        return TYPICAL_TOKENS
    if is_claude_from(model, 4, 7):
        shrink = min(1.0, _LONGEST_PATCHED_EDGE / max(*size, 1))
        return max(1, min(_MOST_PATCHES, math.prod(math.ceil(edge * shrink / _PATCH) for edge in size)))
    shrink = min(1.0, _LONGEST_EDGE / max(*size, 1))
    return max(1, min(_MOST_TOKENS, round(size[0] * size[1] * shrink**2 / _PIXELS_PER_TOKEN)))
