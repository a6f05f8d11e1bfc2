"""These checks find images that are broken, mislabelled, too large or too many for the provider."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from inspector.context.derive import after
from inspector.context.view import Context
from inspector.conversation.images import decoded, media_type, placeholder, redrawn
from inspector.doctor.errors import Complaint
from inspector.doctor.exam import Exam, Fault, Repair, live
from inspector.doctor.repairs import without_attachments
from inspector.model.edits import Edit, ReplaceImage
from inspector.model.message import Image, Kind
from inspector.model.providers import claudes_longest_edge
from inspector.text.wording import plural
from inspector.tokens.images import dimensions, image_tokens

_MEGABYTE = 2**20
_USUAL_BYTES, _USUAL_COUNT = 5 * _MEGABYTE, 100
"""These limits are assumed only when an error complains of the size or number of images without giving a limit."""
_SMALLEST_LIMIT, _NO_LIMIT = 10_000, 2**40
_BASE64 = re.compile(r"[A-Za-z0-9+/]*={0,2}")


class _Held(NamedTuple):
    """A `_Held` is one image in the context, with the row that holds it."""

    row: int
    digest: str
    """`digest` is the digest of the original image in the file. `image` is its replacement, if an edit has made one."""
    image: Image


def image_faults(exam: Exam) -> Iterator[Fault]:
    """Yield the faults of the context's images. If an image is refused but none breaks a rule, suspect the newest."""
    yield from _by_the_rules(exam)
    yield from _too_many(exam)
    failed = exam.unedited
    if exam.complains(Complaint.IMAGE) and not any(fault.blocks for fault in _by_the_rules(failed)):
        rows = sorted({held.row for held in _images(failed)})
        takes_none = exam.said(Complaint.IMAGE, r"not support|only supported|no endpoints|unknown variant|multimodal")
        if rows := exam.still_live(rows if takes_none else failed.newest_or_all(rows)):
            message = "The provider refuses an image, though none breaks a rule that we know."
            message = "This model takes no images." if takes_none else message
            remedy = f"Clear the images in {plural(len(rows), 'message')}; the text stays."
            yield Fault("refused_image", rows, message, remedy, repair=without_attachments(rows))


def _images(exam: Exam) -> list[_Held]:
    """Return the context's images in the order sent, except those that the model drew, which have no media type."""
    rows = (row for row in exam.rows if exam.message(row).images and exam.context.kinds[row] != Kind.ASSISTANT)
    return [held for row in rows for held in _held(exam.context, row)]


def _held(context: Context, row: int) -> list[_Held]:
    images = context.original(row).images if live(context, [row]) else ()
    return [_Held(row, digest := image.digest, context.images.get(digest, image)) for image in images]


def _by_the_rules(exam: Exam) -> Iterator[Fault]:
    """Yield faults for the images that are undecodable, of a foreign format, too large or mislabelled."""
    everything, complains = _images(exam), exam.complains(Complaint.IMAGE)
    edge, length = _limits(exam, len(everything))
    # The limit on an image's edge depends on how many others there are.
    crowd = [held.row for held in everything]
    found: dict[str, list[_Held]] = defaultdict(list)
    for held in everything:
        row, _, image = held
        actual, doubted = media_type(image), exam.refuses([row], Complaint.IMAGE)
        if not image.base64:
            found["invalid"] += [held] if complains and exam.complains(Complaint.EMPTY) else []
        elif doubted and decoded(image) is None:
            found["invalid"].append(held)
        elif doubted and not (actual and _BASE64.fullmatch(image.base64)):
            found["foreign"] += [held] if exam.for_claude or exam.for_gpt or complains else []
        elif len(image.base64) > length or max(dimensions(image) or (0,)) > edge:
            found["oversized"] += [held] if exam.refuses(crowd, Complaint.IMAGE) else []
        elif actual and actual != image.media_type and (exam.for_claude or complains):
            found["mislabelled"].append(held)

    def fault(kind: str, name: str, message: str, remedy: str, repair: Callable[[set[str]], Repair]) -> Iterator[Fault]:
        if rows := sorted({held.row for held in found[name]}):
            text = message.format(images=plural(len(found[name]), "image"))
            blocks = name != "mislabelled" or exam.refuses(rows, Complaint.IMAGE)
            text += "" if blocks else " The provider has accepted it so far."
            yield Fault(kind, rows, text, remedy, blocks, repair({held.digest for held in found[name]}))

    def redrawing(digests: set[str]) -> Repair:
        return _replacing(crowd, digests, lambda image: redrawn(image, edge, length))

    def relabelling(digests: set[str]) -> Repair:
        return _replacing(crowd, digests, lambda image: image._replace(media_type=media_type(image)))

    def removing(digests: set[str]) -> Repair:
        return _replacing(crowd, digests, lambda _: None)

    limits = [f"{edge:,} px" if edge < _NO_LIMIT else "", f"{length / _MEGABYTE:.3g} MB" if length < _NO_LIMIT else ""]
    limit = " and ".join(filter(None, limits))
    is_crowded = edge == claudes_longest_edge(len(everything)) < claudes_longest_edge(0)
    among = f" in a request with {len(everything):,} images" if is_crowded else ""
    yield from fault("invalid_image", "invalid", "{images} cannot be decoded.", "Leave a note in its place.", removing)
    foreign = "The provider does not take the format of {images}."
    yield from fault("invalid_image", "foreign", foreign, "Convert to PNG.", redrawing)
    oversized = f"Too large: {{images}}. The limit is {limit}{among}."
    yield from fault("oversized_image", "oversized", oversized, "Shrink to fit.", redrawing)
    mislabelled = "Labelled with the wrong format, such as JPEG for a PNG: {images}."
    yield from fault("mislabelled_image", "mislabelled", mislabelled, "Correct the label.", relabelling)


def _limits(exam: Exam, count: int) -> tuple[int, int]:
    """Return the provider's limits on an image: its longest edge in pixels, and the length of its base64."""
    edges = [int(edge) for edge in exam.said(Complaint.IMAGE, r"\b([1-9]\d{2,4}) ?(?:px|pixels)")]
    if exam.said(Complaint.IMAGE, "many.image") and claudes_longest_edge(count) == claudes_longest_edge(0):
        edges = []  # Edits have left too few images for that limit to hold.
    is_about_edges = exam.for_claude or exam.said(Complaint.IMAGE, "dimension")
    edge = min([*edges, claudes_longest_edge(count) if is_about_edges else _NO_LIMIT])
    lengths = [int(size) for size in exam.said(Complaint.IMAGE, r"> ?(\d{1,12}) bytes")]
    lengths += [int(float(size) * _MEGABYTE) for size in exam.said(Complaint.IMAGE, r"(\d{1,3}(?:\.\d+)?) ?MB")]
    usual = _USUAL_BYTES if exam.said(Complaint.IMAGE, "too large|too big") else _NO_LIMIT
    return edge, max(min(lengths, default=usual), _SMALLEST_LIMIT)


def _replacing(rows: Collection[int], digests: set[str], new: Callable[[Image], Image | None]) -> Repair:
    """Return a repair that replaces each image with one of these digests by what `new` makes of it.

    If `new` returns None, the image becomes a placeholder where its row holds other images. Otherwise the row gets a
    note in place of its attachments.
    """

    def repair(context: Context) -> list[Edit]:
        by_row = {row: _held(context, row) for row in sorted(set(rows))}
        holders: dict[str, list[_Held]] = defaultdict(list)
        for held in (held for images in by_row.values() for held in images if held.digest in digests):
            holders[held.digest].append(held)
        edits: list[Edit] = []
        hopeless: set[int] = set()
        model = context.session.counted_model
        for digest, places in holders.items():
            old, where = places[0].image, tuple(held.row for held in places)
            has_company = any(other.digest not in digests for row in where for other in by_row[row])
            if image := new(old) or (placeholder() if has_company and old.base64 else None):
                edits.append(ReplaceImage(where, digest, image, image_tokens(old, model) - image_tokens(image, model)))
            else:
                hopeless.update(where)
        return [*edits, *without_attachments(hopeless)(after(context, *edits))]

    return repair


def _too_many(exam: Exam) -> Iterator[Fault]:
    if not exam.complains(Complaint.IMAGE_COUNT):
        return
    refused = len(_images(exam.unedited))
    # The error gives the limit, and often the count too, beside a status code.
    stated = map(int, exam.said(Complaint.IMAGE_COUNT, r"(?<![\w.\[])(?!400\b)([1-9]\d{0,3})\b(?![.\]]\w)"))
    usual = _USUAL_COUNT if refused > _USUAL_COUNT else refused // 2
    limit = max((number for number in stated if number < refused), default=usual)
    images = _images(exam)
    if len(images) > limit:
        # A fifth is left free, or the next screenshot would stop the session again.
        rows = sorted({held.row for held in images[: len(images) - (limit - limit // 5)]})
        message = f"The context has {plural(len(images), 'image')}, which is more than the provider takes."
        remedy = f"Clear the oldest, in {plural(len(rows), 'message')}; the text stays."
        yield Fault("too_many_images", rows, message, remedy, repair=without_attachments(rows))
