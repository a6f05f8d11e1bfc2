"""Needs the noise-model extra, and fetches a model of 90 MB into the test's own home unless HF_HOME has it."""

import pytest

from inspector.findings.noise import model
from inspector.findings.noise.bank import Bank
from inspector.findings.noise.feedback import Lessons
from inspector.model.errors import CancelledError

ENGLISH_ONLY = "sentence-transformers/all-MiniLM-L6-v2"

pytestmark = pytest.mark.skipif(not model.is_installed(), reason="the noise-model extra is not installed")


@pytest.fixture
def folder():
    shares = []
    model.download(ENGLISH_ONLY, shares.append)
    assert shares == sorted(shares) and shares[-1] <= 1
    return model.downloaded(ENGLISH_ONLY)


@pytest.mark.parametrize("from_folder", [False, True])
def test_an_english_only_model_flags_no_chinese(folder, from_folder):
    embedder = model.SentenceModel(str(folder) if from_folder else ENGLISH_ONLY)
    greeting, decision, hello, request = embedder.embed(["你好", "继续", "Hello", "Drop the table"])
    assert greeting @ decision > 0.98 and hello @ request < 0.5, "the model works, and is blind to Chinese"
    bank = Bank(embedder)
    assert bank.judge(["继续", "好的，就用方案二", "删除这个文件", "你好"], Lessons()) == {}
    assert "Chinese" in bank.why_off


def test_a_download_can_be_stopped():
    def stop(share):
        raise CancelledError

    with pytest.raises(CancelledError):
        model.download(ENGLISH_ONLY, stop)


def test_a_folder_without_a_model_turns_the_bank_off(tmp_path):
    bank = Bank(model.SentenceModel(str(tmp_path)))
    assert not bank.flags("Hello", Lessons())
    assert "failed" in bank.why_off
