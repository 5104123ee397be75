"""A pretrained model behind one `encode`. torch is imported only when a text must be encoded."""

import hashlib
import os
import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from coupled import progress
from coupled.caches import cache_folder
from coupled.errors import InputError

TOKENS = 256
"""A longer text gives its first and its last tokens, as reviews and mail conclude at the end."""

_BATCH_TOKENS = 2048
_SAVED_EVERY = 512
# Families that were trained with a prefix, which their configuration does not state.
_PREFIXES = {r"\be5-": "query: ", r"\bnomic-embed": "classification: "}


@dataclass(frozen=True)
class Pretrained:
    """A model on the Hugging Face hub or in a folder. This is all that a saved model keeps."""

    name: str
    revision: str
    """The hub's commit, or a checksum of the folder's files."""

    @classmethod
    def named(cls, name: str | os.PathLike) -> "Pretrained":
        folder = Path(name).expanduser()
        if folder.is_dir():
            return cls(str(folder.resolve()), _checksum(folder))
        _require_extra()
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with _explained(str(name)):
            config = try_to_load_from_cache(str(name), "config.json")
            if not isinstance(config, str):
                config = hf_hub_download(str(name), "config.json")
        return cls(str(name), Path(config).parent.name)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """(n_texts, d). Vectors are cached on disk as they are made, so a stopped run resumes."""
        keys = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts]
        with closing(self._cache()) as stored:
            find = "SELECT key, vector FROM vectors WHERE key = ?"
            vectors = dict(row for key in set(keys) for row in stored.execute(find, [key]))
            missing = [
                *{k: t for k, t in zip(keys, texts, strict=True) if k not in vectors}.items()
            ]
            for part in with_time_left(missing, _SAVED_EVERY, "texts"):
                made = self._encode([text for _, text in part])
                fresh = {key: row.tobytes() for (key, _), row in zip(part, made, strict=True)}
                with stored:
                    stored.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", fresh.items())
                vectors |= fresh
        return np.array([np.frombuffer(vectors[key], np.float32) for key in keys])

    def load(self) -> Any:
        """The SentenceTransformer, on a GPU if there is one. No code from the hub is run."""
        return _load(self)

    def _encode(self, texts: list[str]) -> np.ndarray:
        model = self.load()
        texts, lengths = _shortened(texts, model.tokenizer, min(TOKENS, model.max_seq_length) - 8)
        vectors: list[Any] = [None] * len(texts)
        waiting = np.argsort(lengths, kind="stable")[::-1]
        while len(waiting):  # Texts of like length go together, so that little is padding.
            batch, waiting = np.split(waiting, [_BATCH_TOKENS // (lengths[waiting[0]] + 8)])
            made = model.encode(
                [texts[i] for i in batch], prompt=self._prefix(), batch_size=len(batch)
            )
            for position, vector in zip(batch, made, strict=True):
                vectors[position] = vector
        return np.array(vectors, np.float32)

    def _prefix(self) -> str | None:
        model = self.load()
        # A folder can have any name, but its card still names the model.
        names = " ".join([self.name, *re.findall(r"name: .*", model._model_card_text or "")[:1]])
        by_family = (prefix for family, prefix in _PREFIXES.items() if re.search(family, names))
        return model.prompts.get("classification") or next(by_family, None)

    def _cache(self) -> sqlite3.Connection:
        folder = cache_folder() / "vectors"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = re.sub(r"\W+", "-", f"{Path(self.name).name}-{self.revision}-{TOKENS}")
        stored = sqlite3.connect(folder / f"{file}.sqlite", timeout=60)
        stored.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        return stored


def with_time_left(items: Sequence[Any], step: int, unit: str) -> Iterator[Sequence[Any]]:
    """`items` in parts, announcing how long the rest will take."""
    start = time.monotonic()
    for done in range(0, len(items), step):
        left = (time.monotonic() - start) / max(done, 1) * (len(items) - done)
        wait = f"{left / 60:.0f} min" if left > 90 else f"{left:.0f} s"
        if len(items) > step:
            progress.announce(
                f"Encoded {done:,} of {len(items):,} {unit}" + f", about {wait} left" * (done > 0)
            )
        yield items[done : done + step]


@cache
def _load(encoder: Pretrained) -> Any:
    _require_extra()
    in_folder = Path(encoder.name).is_absolute()
    if in_folder and _checksum(Path(encoder.name)) != encoder.revision:
        raise InputError(
            f"The encoder in {encoder.name} is gone, or has changed since the fit. Put it back, "
            "fit again, or use the model without its encoder."
        )
    progress.announce(f"Loading the encoder {encoder.name}")
    import transformers
    from sentence_transformers import SentenceTransformer

    transformers.logging.disable_progress_bar()
    pinned = {"revision": None if in_folder else encoder.revision, "trust_remote_code": False}
    with _explained(encoder.name):
        model = SentenceTransformer(encoder.name, **pinned)  # type: ignore[arg-type]
    return model.to(_fastest_precision(model.device)).eval()


def _fastest_precision(device: Any) -> Any:
    """bfloat16 is much faster where the hardware has it and slower elsewhere, so time it."""
    import torch

    def seconds(dtype: Any) -> float:
        block, times = torch.ones(1024, 1024, dtype=dtype, device=device), []
        for _ in range(3):
            start = time.perf_counter()
            (block @ block)[0, 0].item()
            times.append(time.perf_counter() - start)
        return min(times)

    return torch.bfloat16 if 2 * seconds(torch.bfloat16) < seconds(torch.float32) else torch.float32


def _shortened(texts: list[str], tokenizer: Any, most: int) -> tuple[list[str], np.ndarray]:
    """Each text without its middle where it has over `most` tokens, and its number of tokens."""
    reach = 20 * most  # characters; no need to tokenise the middle of a book
    texts = [t if len(t) < 2 * reach else f"{t[:reach]} {t[-reach:]}" for t in texts]
    found = tokenizer(texts, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    spans, half = found["offset_mapping"], most // 2
    shortened = [
        f"{text[: ends[half - 1][1]]} {text[ends[-half][0] :]}" if len(ends) > most else text
        for text, ends in zip(texts, spans, strict=True)
    ]
    return shortened, np.minimum([len(ends) for ends in spans], most)


def _checksum(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*")):
        if path.suffix in (".json", ".txt", ".model", ".safetensors", ".bin"):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


def _require_extra() -> None:
    if find_spec("sentence_transformers") is None:
        raise InputError(
            'An encoder needs the extra: run pip install ".[encoder]" in the clone. A model '
            "that was fitted with one also works without it, as its word model."
        )


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"The encoder {name!r} could not be loaded ({type(error).__name__}). Check that it is "
            "a folder with a model in it, or a name on the Hugging Face hub such as "
            "intfloat/e5-small-v2, and that the hub can be reached from here. A model that "
            "needs code of its own is not run."
        ) from error
