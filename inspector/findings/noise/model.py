"""This module downloads and runs a sentence model for the noise check, through the optional `sentence-transformers`."""

import importlib.util
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from inspector.findings.noise.builtin import BuiltInEmbedder
from inspector.findings.noise.guard import Embedder, Vectors
from inspector.model.errors import CancelledError, InspectorError, Progress, no_progress
from inspector.text.wording import one_line

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_MEGABYTES = 480
NEEDS_EXTRA = (
    "The desktop bundle has no sentence model; install Transcript Inspector with pip to use one."
    if getattr(sys, "frozen", False)
    else 'A sentence model needs optional packages. In the source folder, run: pip install ".[noise-model]"'
)
_THRESHOLDS = {DEFAULT_MODEL: 0.8}
_UNMEASURED_THRESHOLD = 0.82
# Safetensors only: a repository also holds the same weights in other forms, some of which can run code.
_FILES = ["*.json", "model.safetensors", "*.model", "vocab.txt"]
_NOT_FILES = ["onnx/*", "openvino/*"]


def is_installed() -> bool:
    """Return whether the optional `sentence-transformers` package is installed."""
    return importlib.util.find_spec("sentence_transformers") is not None


def embedder_for(model: str) -> Embedder:
    return SentenceModel(model) if model else BuiltInEmbedder()


class SentenceModel:
    """A `SentenceModel` is an embedder that runs a `sentence-transformers` model locally, and never uses the network.

    The model is loaded on first use, so that `Guarded` reports a failure to load it like any other failure.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.threshold = _THRESHOLDS.get(name, _UNMEASURED_THRESHOLD)
        self._model: Any = None

    def embed(self, texts: Sequence[str]) -> Vectors:
        if self._model is None:
            self._model = self._load()
        # The tokenizer rejects the lone surrogates that real files have.
        clean = [text.encode(errors="replace").decode() for text in texts]
        vectors: Vectors = self._model.encode(clean, show_progress_bar=False)
        return vectors

    def _load(self) -> Any:
        if not is_installed():
            raise InspectorError(NEEDS_EXTRA)
        folder = Path(self.name) if Path(self.name).is_absolute() else downloaded(self.name)
        if folder is None or not folder.is_dir():
            raise InspectorError(f"{self.name} is not on this computer.")
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

        logging.disable_progress_bar()
        return SentenceTransformer(str(folder), device="cpu", local_files_only=True, trust_remote_code=False)


def downloaded(name: str) -> Path | None:
    """Return a model's folder in the local Hugging Face cache, or None if its weights have not been downloaded."""
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(name, "model.safetensors")
    return Path(weights).parent if isinstance(weights, str) else None


def download(name: str, progress: Progress = no_progress) -> None:
    """Download a sentence model from Hugging Face.

    This is the noise check's only use of the network, so call it only once the user has agreed.
    """
    if not is_installed():
        raise InspectorError(NEEDS_EXTRA)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        listing = snapshot_download(
            name,
            allow_patterns=_FILES,
            ignore_patterns=_NOT_FILES,
            dry_run=True,
            tqdm_class=_reporter(no_progress, 0, 1),
        )
        total, done = sum(file.file_size or 0 for file in listing) or 1, 0
        # The weights come last, so that having them means having everything.
        for file in sorted(listing, key=lambda file: file.filename == "model.safetensors"):
            progress(done / total)
            hf_hub_download(name, file.filename, tqdm_class=_reporter(progress, done, total))
            done += file.file_size or 0
    except CancelledError:
        raise
    except Exception as error:  # The hub's client raises its own errors, and those of whichever HTTP library it uses.
        raise InspectorError(f"Cannot download {name}: {one_line(str(error))}") from error


def _reporter(progress: Progress, before: int, total: int) -> Any:
    """Return a `tqdm` class through which the Hugging Face client reports one file's download to `progress`."""
    from tqdm import tqdm

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *_: Any, initial: int = 0, **__: Any) -> None:
            super().__init__(disable=True)
            self.received = initial

        def update(self, n: int = 1) -> None:
            self.received += n
            progress(min(1.0, (before + self.received) / total))

    return Reporter
