"""Sentence embeddings from any model that sentence-transformers reads. It needs `neural`."""

import contextlib
import hashlib
import io
import math
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sudmad_bench as sb

Embeddings = NDArray[np.float32]
_SPACE = re.compile(r"\s")


class Encoder:
    """A model from a hub or a folder. Get one with `sb.loaded(Encoder, name, device)`."""

    def __init__(self, name: str, device: str) -> None:
        self._model = _load(name, device)
        self._prompt = self._model.prompts.get(self._model.default_prompt_name) or ""
        self.digest = _digest(self._model, self._prompt)

    def embed(self, sentences: Sequence[str]) -> Embeddings:
        """Return a row of length 1 for each sentence, from the cache if it is there."""
        return sb.cached(self._encode, sentences, self.digest)

    def _encode(self, sentences: list[str]) -> Embeddings:
        """Embed each sentence, or a long one as its windows' mean, weighted by their tokens."""
        windows = [self._windows(each.encode(errors="replace").decode()) for each in sentences]
        rows = self._model.encode(
            [window for own in windows for window in own],
            # A batch is padded to its longest sentence, and only a GPU gains that back.
            batch_size=8 if self._model.device.type == "cpu" else 64,
            normalize_embeddings=True,
            show_progress_bar=False,
        )
        found, start = [], 0
        for own in windows:
            row = rows[start]
            if len(own) > 1:
                lengths = [self._length(window, add_special_tokens=False) for window in own]
                row = np.array(lengths) @ rows[start : start + len(own)]
                row /= np.linalg.norm(row) or 1
            found.append(row)
            start += len(own)
        return np.array(found, dtype=np.float32)

    def _windows(self, text: str) -> list[str]:
        """Halve a text, at a space if one is near, until the model would read each piece whole."""
        limit = self._model.max_seq_length or math.inf
        if limit == math.inf or len(text) < 2 or self._length(self._prompt + text) <= limit:
            return [text]
        middle = len(text) // 2
        space = _SPACE.search(text, middle, middle + len(text) // 4)
        cut = space.start() if space else middle
        return self._windows(text[:cut]) + self._windows(text[cut:])

    def _length(self, text: str, **options: bool) -> int:
        """Return the number of the model's tokens in a text."""
        return len(self._model.tokenizer.encode(text, verbose=False, **options))


def _load(name: str, device: str) -> Any:
    """Return the model, or raise `Unavailable` with the cause and the fix."""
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
    if hasattr(model.tokenizer, "no_truncation"):
        model.tokenizer.no_truncation()  # A static embedding has no window, yet its tokeniser may.
    return model


def _source(name: str) -> str:
    """Return the folder or hub name to load the model from."""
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
    """Return the first line of an error's message, shortened."""
    return str(error).strip().partition("\n")[0].rstrip(".")[:200] or type(error).__name__


def _digest(model: Any, prompt: str) -> str:
    """Return a digest of all that decides an embedding, since a name may come to mean another."""
    import torch
    from transformers import PretrainedConfig

    configs = [vars(part).get("config") for part in model.modules()]
    settings = [each.to_json_string() for each in configs if isinstance(each, PretrainedConfig)]
    # A model's `repr` lists its layers, with their settings such as the kind of pooling.
    form = (model, settings, model.max_seq_length, model.truncate_dim, prompt, model.device.type)
    digest = hashlib.sha256(repr(form).encode())
    digest.update(_saved(model.tokenizer))
    for weights in model.state_dict().values():
        digest.update(weights.cpu().flatten().view(torch.uint8).numpy())
    return digest.hexdigest()


def _saved(tokenizer: Any) -> bytes:
    """Return a tokeniser's vocabulary and settings, as it saves them."""
    if hasattr(tokenizer, "to_str"):  # That of a static embedding.
        return tokenizer.to_str().encode()
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        return b"".join(f.read_bytes() for f in sorted(Path(folder).rglob("*")) if f.is_file())
