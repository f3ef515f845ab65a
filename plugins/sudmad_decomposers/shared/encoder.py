"""Sentence embeddings from any model that sentence-transformers reads. It needs `neural`."""

import contextlib
import hashlib
import io
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sudmad_bench as sb

Embeddings = NDArray[np.float32]
_PROBE = "It's “Naïve”, ISN’T it?  Да; 1,000…"
"""A sentence on which tokenisers differ."""


class Encoder:
    """Get one with `sb.loaded(Encoder, name, device)`. `name` is a hub's or a folder's."""

    def __init__(self, name: str, device: str) -> None:
        self._model = _load(name, device)
        self.digest = _digest(self._model)

    def embed(self, sentences: Sequence[str]) -> Embeddings:
        """A row of length 1 for each sentence."""
        return sb.cached(self._encode, sentences, self.digest)

    def _encode(self, sentences: list[str]) -> Embeddings:
        # A batch is padded to its longest sentence, and only a GPU gains that back.
        size = 8 if self._model.device.type == "cpu" else 64
        whole = [sentence.encode(errors="replace").decode() for sentence in sentences]
        rows = self._model.encode(
            whole, batch_size=size, normalize_embeddings=True, show_progress_bar=False
        )
        return np.asarray(rows, dtype=np.float32)


def _load(name: str, device: str) -> Any:
    source = _source(name)
    try:
        import torch
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging
    except ImportError as error:
        raise sb.Unavailable(
            f"The encoder {name} needs the neural extra ({error}). In the project's folder:"
            " pip install '.[neural]'"
        ) from error
    try:
        torch.zeros(1, device=device)
    except Exception as error:
        raise sb.Unavailable(
            f"PyTorch cannot use the device '{device}' here ({_gist(error)}). Write device=cpu, or"
            " install a build of PyTorch for that device."
        ) from error
    logging.disable_progress_bar()
    try:
        # The library's warnings matter if it succeeds, and would only bury the message if not.
        with contextlib.redirect_stderr(io.StringIO()) as warnings:
            model = SentenceTransformer(source, device=device)
    except Exception as error:
        raise sb.Unavailable(
            f"Cannot load the encoder {name} ({_gist(error)}). Give the name of a model on the"
            " Hugging Face hub or, without a network, a folder that holds one."
        ) from error
    sys.stderr.write(warnings.getvalue())
    return model


def _source(name: str) -> str:
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
            raise sb.Unavailable(f"There is no folder '{name}' for the encoder. Check the path.")
        return name
    # Native code opens the weights unseen, and a run must notice when they change.
    for file in filter(Path.is_file, folder.rglob("*")):
        if not any(part.startswith(".") for part in file.relative_to(folder).parts):
            file.open("rb").close()
    return str(folder)


def _gist(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")[:200] or type(error).__name__


def _digest(model: Any) -> str:
    """Of the model itself, since its name may come to mean other weights."""
    import torch

    prompt = model.prompts.get(model.default_prompt_name)
    tokens = model.tokenizer.encode(_PROBE)
    form = (model, model.max_seq_length, prompt, getattr(tokens, "ids", tokens))
    digest = hashlib.sha256(repr(form).encode())
    for weights in model.state_dict().values():
        digest.update(weights.cpu().flatten().view(torch.uint8).numpy())
    return digest.hexdigest()
