"""A word is planted in a session of every format, cut by every operation, and looked for in all that is delivered."""

import random
import re

import pytest

from inspector.formats.registry import targets
from inspector.formats.writing.masking import mask_file
from inspector.model.masking import Masks
from inspector.model.message import Kind, State
from inspector.operations import requests
from inspector.operations.delivery import deliver, prepare
from inspector.operations.delivery.exporting import ENDINGS
from inspector.operations.plan import plan
from inspector.replay.policy import Clearing, Compressing, Policy
from inspector.text.numbers import Size
from tests.support.built import BUILT
from tests.support.keys import KEY, everything_in
from tests.support.logs import ClaudeLog
from tests.support.opening import opened, row_with, sent

WORD = "quokka_ledger.py"
"""It has the shape of a name, so a stub, a marker or a title would keep it if it could."""
NAMES = [name for name in BUILT if name not in ("claude-code/demo", "opencode/second")]
"""The demo is packed, and the other holds too little to cut. Their formats have other sessions here."""
OUTPUT, ANY = (Kind.TOOL_RESULT,), (Kind.USER, Kind.ASSISTANT, Kind.TOOL_CALL, Kind.TOOL_RESULT)
CLEARING = Policy(clear=Clearing(on=True, at=0, keep_results=0, least=0), compress=Compressing(on=False))
CUTS = {
    "snip": (ANY, lambda row, rows: requests.SnipRows([row])),
    "snip a request": ((Kind.USER,), lambda row, rows: requests.SnipRows([row])),
    "drop the work": (OUTPUT, lambda row, rows: requests.DropWork(rows)),
    "drop old work": (OUTPUT, lambda row, rows: requests.DropOldWork(0)),
    "clear": (OUTPUT, lambda row, rows: requests.ClearRows([row])),
    "clear old": (OUTPUT, lambda row, rows: requests.ClearOld(keep_results=0, arguments=True, errors=True)),
    "compress": (ANY, lambda row, rows: requests.CompressRows(rows, "In short, it went well.")),
    "fit": (OUTPUT, lambda row, rows: requests.Fit(Size(1), keep_messages=0)),
    "policy": (OUTPUT, lambda row, rows: requests.ApplyPolicy(CLEARING)),
}
ELSEWHERE = [*(requests.Conversion(to, project="/shop") for to in targets()), *map(requests.Export, ENDINGS)]


def planted(name, folder, kinds, chance, word):
    """A session in which one sent row of these kinds has the word, with that row. The agent may repeat it elsewhere."""
    folder.mkdir()
    BUILT[name](path := folder / "session")
    context = opened(path).context
    whole = "\n".join(context.original(row).text for row in context.order.tolist())
    rows = [row for row in context.sent.tolist() if context.kinds[row] in kinds and context.states[row] == State.LIVE]
    phrases = [(row, phrase) for row in rows for phrase in re.findall(r"\w+ \w+", context.original(row).text)[:9]]
    if not (own := [(row, phrase) for row, phrase in phrases if whole.count(phrase) == 1]):
        return None, None
    _, phrase = chance.choice(own)
    mask_file(path, [Masks(phrases=((phrase, f"{phrase} {word} {'and so on, ' * 30}"),))])
    document = opened(path)
    return document, row_with(document.context, word)


def written(request, document, folder, home):
    place = folder / "export" if isinstance(request, requests.Export) else folder
    deliver(prepare(request, document.snapshot), place)
    return everything_in(folder, home)


def ways_out(document):
    return [*ELSEWHERE, *([] if document.session.traits.cannot_save else [requests.Copy(leave_out=True)])]


@pytest.mark.parametrize("name", NAMES)
def test_what_the_user_cut_is_in_nothing_that_is_delivered(name, tmp_path, home):
    tried = 0
    for cut, (kinds, request) in CUTS.items():
        chance = random.Random(f"{name} {cut}")
        document, row = planted(name, tmp_path / cut, kinds, chance, WORD)
        if document is None or not (proposal := plan(request(row, document.context.sent), document.snapshot)).edits:
            continue
        document.apply(proposal)
        if any(WORD in text for kind, text in sent(document.context) if kind == "summary") or (
            document.context.states[row] == State.LIVE
        ):
            continue  # The operation kept it, or a summary that the user accepted quotes it.
        if not document.session.traits.cannot_save and chance.random() < 0.5 and document.session.format not in ENDINGS:
            # The cut is then one that an earlier save recorded.
            saved = deliver(prepare(requests.Copy(), document.snapshot), tmp_path / cut / "saved")
            assert not (cut.startswith("snip") and saved.recall)
            document = opened(*saved.address)
        before = everything_in(home).count(WORD)
        for at, way in enumerate(ways_out(document)):
            assert written(way, document, tmp_path / cut / str(at), home).count(WORD) == before, (cut, way)
        tried += 1
    assert tried >= 3


@pytest.mark.parametrize("name", NAMES)
def test_the_word_does_get_out_when_the_user_asks_for_that(name, tmp_path, home):
    document, row = planted(name, tmp_path / "in", ANY, random.Random(name), WORD)
    document.apply(plan(requests.SnipRows([row]), document.snapshot))
    assert "quokka" in written(requests.Export("markdown", include_cut=True), document, tmp_path / "out", home)


@pytest.mark.parametrize("name", NAMES)
def test_a_key_is_in_no_export_conversion_or_redacted_copy(name, tmp_path, home):
    document, row = planted(name, tmp_path / "in", ANY, random.Random(name), KEY)
    for at, way in enumerate(ELSEWHERE):
        assert KEY[3:] not in written(way, document, tmp_path / str(at), home), way
        assert "1 secret: masked as [REDACTED]." in prepare(way, document.snapshot).losses
    assert KEY in written(requests.Export("openai", keep_secrets=True), document, tmp_path / "kept", home)
    if not document.session.traits.cannot_save:
        document.apply(plan(requests.SnipRows([row]), document.snapshot))
        document.apply(plan(requests.Redact(), document.snapshot))
        assert KEY[3:] not in written(requests.Copy(), document, tmp_path / "redacted", home)


def test_a_snipped_request_is_no_title_even_if_each_of_its_words_is_still_sent(tmp_path, home):
    log = ClaudeLog()
    for text in ("Sack Bob from the team", "Is the sack from the team shop?"):
        log.user(text)
        log.reply("Yes")
    document = opened(log.write(tmp_path / "session.jsonl"))
    document.apply(plan(requests.SnipRows([0]), document.snapshot))
    for at, way in enumerate(ELSEWHERE):
        assert "Bob" not in written(way, document, tmp_path / str(at), home), way
