"""The back end for CTC models in Hugging Face's format, by name or in a folder."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from alignscope.errors import INSTALL_TORCH, ModelError
from alignscope.progress import Progress
from alignscope.speech.acoustic.adapters import adapter_for
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.acoustic.vocabulary import DELIMITERS, named_blanks
from alignscope.speech.acoustic.windows import run_in_windows
from alignscope.speech.audio.reading import Audio
from alignscope.speech.cores import cores


class HuggingFaceModel:
    """A CTC network with its labels and its frame length."""

    def __init__(self, name: str, device: str | None = None) -> None:
        # torch would keep a compiled convolution for each length of clip. They save no time, and hold gigabytes.
        os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "0")
        os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
        try:
            import torch
            import transformers
        except ImportError as error:
            raise ModelError(f"Running a model on audio needs torch and transformers. {INSTALL_TORCH}") from error
        transformers.logging.set_verbosity_error()  # it would report a masking weight that only training uses
        self.name = name

        def load(loader: Any, **options: Any) -> Any:
            problem = (
                f"Cannot load the model {name}. It should be the name of a CTC model on Hugging Face, "
                "or a folder that holds one."
            )
            return _fetched(partial(loader.from_pretrained, name, trust_remote_code=False, **options), problem)

        self._extractor = load(transformers.AutoFeatureExtractor)
        self._tokenizer = load(transformers.AutoTokenizer, do_phonemize=False)  # only its labels are needed
        self._network, report = load(transformers.AutoModelForCTC, dtype=torch.float32, output_loading_info=True)
        if any("head" in key for key in report["missing_keys"]):  # transformers would fill it with random numbers
            raise ModelError(f"The model {name} has no trained CTC layer. Choose one that was tuned for recognition.")
        try:
            self._network.to(device or ("cuda" if torch.cuda.is_available() else "cpu")).eval()
        except (RuntimeError, AssertionError) as error:
            raise ModelError(f"Cannot run the model on the device {device!r}: {error}") from error
        self.rate: int = self._extractor.sampling_rate

        # A model with adapters has a vocabulary for each. One that was tuned for a single language holds its adapter.
        vocabularies = getattr(self._tokenizer, "vocab", {})
        self._adapters = {code: labels for code, labels in vocabularies.items() if isinstance(labels, dict)}
        self._adapter: str | None = None
        self._adapting = threading.Lock()

        # Each architecture states its stride differently, so it is measured. 0.48 s is a multiple of every usual one.
        step = round(0.48 * self.rate)
        short, long = (self.forward(np.zeros(length, np.float32)) for length in (step, 2 * step))
        self.stride = round(step / (len(long) - len(short)))
        # The loaded tokenizer says "|" whatever was saved (transformers 5.27).
        saved = transformers.models.auto.tokenization_auto.get_tokenizer_config(name, local_files_only=True)
        self._delimiters = (saved.get("word_delimiter_token"), *DELIMITERS)

    def run(self, audio: Audio, language: str, progress: Progress | None = None) -> Emissions:
        import torch

        adapter = adapter_for(language, self._adapters, self.name) if len(self._adapters) > 1 else None
        forward = partial(self._adapted_forward, adapter) if adapter else self.forward
        at_once = max(1, cores() // torch.get_num_threads())  # several only where each is held to a share, as by Dask
        log_probs = run_in_windows(forward, audio, self.rate, self.stride, progress, at_once)
        labels = self._labels(adapter, log_probs.shape[1])
        delimiter = next((labels.index(label) for label in self._delimiters if label in labels), None)
        blank = self._blank(log_probs, labels, adapter)
        seconds = self.stride / self.rate
        return Emissions(log_probs, labels, blank, delimiter, seconds, self.name, language=adapter and language)

    def forward(self, samples: np.ndarray) -> np.ndarray:
        """Log-probabilities (frames, labels) for one window."""
        import torch

        inputs = self._extractor(samples, sampling_rate=self.rate, return_tensors="pt").to(self._network.device)
        with torch.inference_mode():
            return self._network(**inputs).logits[0].log_softmax(-1).cpu().numpy()

    def _adapted_forward(self, adapter: str, samples: np.ndarray) -> np.ndarray:
        """All languages share the network, which takes a thousand times the memory of an adapter."""
        with self._adapting:
            if adapter != self._adapter:
                self._adapter = None
                _fetched(
                    partial(self._network.load_adapter, adapter), f"Cannot load the adapter {adapter} of {self.name}."
                )
                self._adapter = adapter
            return self.forward(samples)

    def _labels(self, adapter: str | None, columns: int) -> tuple[str, ...]:
        if adapter:
            by_column = {column: label for label, column in self._adapters[adapter].items()}
            labels = list(map(by_column.get, range(columns)))
        else:
            labels = self._tokenizer.convert_ids_to_tokens(list(range(columns)))
        return tuple(label or f"<{column}>" for column, label in enumerate(labels))

    def _blank(self, log_probs: np.ndarray, labels: tuple[str, ...], adapter: str | None) -> int:
        """transformers trains with the padding token as the blank. fairseq uses `<s>`, and few of its models say so."""
        config = self._network.config
        if (stated := getattr(config, "blank_token_id", None)) is not None and stated < len(labels):
            return int(stated)
        named = self._adapters[adapter].get(str(self._tokenizer.pad_token)) if adapter else config.pad_token_id
        shares = np.bincount(log_probs.argmax(1), minlength=len(labels)) / len(log_probs)
        padding = int(named or 0) if named in range(len(labels)) else 0
        rival = max(named_blanks(labels), key=shares.__getitem__, default=padding)
        return rival if shares[rival] > 0.1 + 10 * shares[padding] else padding  # a true blank wins many frames


def fingerprint(name: str) -> object:
    """A folder's weights may be trained further under the same name."""
    if not Path(name).is_dir():
        return name
    files = [(path.name, path.stat()) for path in sorted(Path(name).iterdir()) if path.is_file()]
    return str(Path(name).resolve()), *((file, status.st_size, status.st_mtime_ns) for file, status in files)


def _fetched(load: Callable[..., Any], problem: str) -> Any:
    """From the files at hand if they are there, so that no request leaves the machine after the first download."""
    from transformers import logging

    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()  # only a download is worth a bar of its own
    try:
        with suppress(Exception):  # the second attempt reports it
            return load(local_files_only=True)
    finally:
        if had_bars:
            logging.enable_progress_bar()
    try:
        return load()
    except Exception as error:  # transformers, the hub client and each weight format raise their own
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(f"{problem} {reason}") from error
