"""Running a Hugging Face CTC model over a recording of any length, in overlapping windows, with a cache on disk."""

import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from alignscope.errors import AlignscopeError, InputError
from alignscope.files import StrPath
from alignscope.progress import Progress
from alignscope.speech import DEFAULT_MODEL, cache
from alignscope.speech.acoustic.emission_files import TORCH_ADVICE, load_emissions, save_emissions
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.acoustic.vocabulary import DELIMITERS
from alignscope.speech.audio.reading import Audio
from alignscope.speech.audio.spectrum import measure_spectrum

WINDOW_SECONDS = 18.0  # about what such models are trained on; each second takes 20 MB in the default model
CONTEXT_SECONDS = 1.5  # frames this near a cut are taken from the neighbouring window
MIN_SECONDS = 0.1
EMISSION_CACHE_BYTES = 10_000_000_000

_CACHE_VERSION = 1  # raise it when windows or the spectrum change
_SILENT_LEVEL = 75  # in the spectrum's units: -90 dB, just above the dither of 16-bit audio
_loading = threading.Lock()


class AcousticModel:
    """A CTC network with its labels and its frame length."""

    def __init__(self, name: str, device: str | None = None) -> None:
        try:
            import torch
            import transformers
        except ImportError as error:
            raise AlignscopeError(f"Running a model on audio needs torch and transformers. {TORCH_ADVICE}") from error
        transformers.logging.set_verbosity_error()  # it would report a masking weight that only training uses
        self.name = name
        self._extractor = _pretrained(transformers.AutoFeatureExtractor, name)
        tokenizer = _pretrained(transformers.AutoTokenizer, name)
        network = _pretrained(transformers.AutoModelForCTC, name, dtype=torch.float32, output_loading_info=True)
        self._network, report = network
        if any("head" in key for key in report["missing_keys"]):  # transformers would fill it with random numbers
            raise InputError(f"The model {name} has no trained CTC layer. Choose one that was tuned for recognition.")
        try:
            self._network.to(device or ("cuda" if torch.cuda.is_available() else "cpu")).eval()
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"Cannot run the model on the device {device!r}: {error}") from error
        self.rate: int = self._extractor.sampling_rate

        # Each architecture states its stride differently, so it is measured. 0.48 s is a multiple of every usual one.
        step = round(0.48 * self.rate)
        short, long = (self.forward(np.zeros(length, np.float32)) for length in (step, 2 * step))
        self.stride = round(step / (len(long) - len(short)))
        labels = tokenizer.convert_ids_to_tokens(list(range(short.shape[1])))
        self.vocabulary = tuple(label or f"<{column}>" for column, label in enumerate(labels))
        self.blank: int = self._network.config.pad_token_id or 0  # what transformers trains CTC with
        # The loaded tokenizer says "|" whatever was saved (transformers 5.27).
        saved = transformers.models.auto.tokenization_auto.get_tokenizer_config(name, local_files_only=True)
        delimiters = (saved.get("word_delimiter_token"), *DELIMITERS)
        self.delimiter = next((self.vocabulary.index(label) for label in delimiters if label in self.vocabulary), None)

    def forward(self, samples: np.ndarray) -> np.ndarray:
        """Log-probabilities (frames, labels) for one window."""
        import torch

        inputs = self._extractor(samples, sampling_rate=self.rate, return_tensors="pt").to(self._network.device)
        with torch.inference_mode():
            return self._network(**inputs).logits[0].log_softmax(-1).cpu().numpy()

    def run(self, audio: Audio, progress: Progress | None = None) -> np.ndarray:
        """Log-probabilities for a whole recording. Windows begin on the frame grid, so no frame is lost or doubled."""
        seconds = self.stride / self.rate
        window, context = round(WINDOW_SECONDS / seconds), round(CONTEXT_SECONDS / seconds)
        total = int(audio.duration / seconds)
        log_probs = np.empty((total + 2, len(self.vocabulary)), np.float32)
        done = 0
        while True:
            first = max(0, done - context)
            last = first + window + context >= total
            samples = audio.read(first * seconds, None if last else (first + window) * seconds, rate=self.rate)
            scores = self.forward(np.nan_to_num(samples))[done - first : None if last else window - context]
            log_probs[done : done + len(scores)] = scores
            done += len(scores)
            if progress:
                progress(1.0 if last else done / total)
            if last:
                return log_probs[:done]


def load_model(name: StrPath | None = None, device: str | None = None) -> AcousticModel:
    """The model with this Hugging Face name or in this folder. It is loaded once in a process."""
    name = str(name or DEFAULT_MODEL)
    with _loading:
        return _load_model(name, device, _model_key(name))


def cached_emissions(
    audio: Audio | StrPath, *, model: StrPath | None = None, channel: int | None = None
) -> Emissions | None:
    """The emissions if they were computed before, without loading the model."""
    audio = audio if isinstance(audio, Audio) else Audio(audio, channel)
    try:
        return load_emissions(emissions_cache_path(audio, model))
    except InputError:  # absent or damaged
        return None


def compute_emissions(
    audio: Audio | StrPath,
    *,
    model: StrPath | None = None,
    channel: int | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> Emissions:
    """Run the model on a recording, on a GPU if there is one. The result is cached by the audio's content and model."""
    audio = audio if isinstance(audio, Audio) else Audio(audio, channel)
    if emissions := cached_emissions(audio, model=model):
        return emissions
    if audio.duration < MIN_SECONDS:
        raise InputError(f"{audio.path.name} is too short to hold a word: it lasts {audio.duration * 1000:.0f} ms.")
    if progress:
        progress(0.0)
    spectrum = measure_spectrum(audio)  # first, so that a silent or damaged file is found before the slow part
    if spectrum.max() <= _SILENT_LEVEL:
        advice = f" Try another of its {audio.channels} channels, each alone." if audio.channels > 1 else ""
        raise InputError(f"{audio.path.name} is silent.{advice}")
    network = load_model(model, device)
    emissions = Emissions(
        network.run(audio, progress),
        network.vocabulary,
        network.blank,
        network.delimiter,
        network.stride / network.rate,
        network.name,
        audio.duration,
        spectrum,
    )
    with suppress(InputError):  # a full or read-only cache must not lose the result
        save_emissions(emissions, path := emissions_cache_path(audio, model))
        cache.trim(path, EMISSION_CACHE_BYTES)
    return emissions


def forget(audio: Audio | StrPath, *, model: StrPath | None = None) -> None:
    """Delete a recording's decoded copy, and its emissions under `model`, from the cache. The file must still exist."""
    with suppress(InputError, OSError):  # what cannot be opened was never cached
        audio = audio if isinstance(audio, Audio) else Audio(audio)
        audio.cache_path.unlink(missing_ok=True)
        emissions_cache_path(audio, model).unlink(missing_ok=True)


@lru_cache(maxsize=2)
def _load_model(name: str, device: str | None, _key: object) -> AcousticModel:
    return AcousticModel(name, device)


def _pretrained(loader: Any, name: str, **options: Any) -> Any:
    """From the files at hand if they are there, so that no request leaves the machine after the first download."""
    from transformers import logging

    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()  # only a download is worth a bar of its own
    try:
        with suppress(Exception):  # the second attempt reports it
            return loader.from_pretrained(name, local_files_only=True, trust_remote_code=False, **options)
    finally:
        if had_bars:
            logging.enable_progress_bar()
    try:
        return loader.from_pretrained(name, trust_remote_code=False, **options)
    except Exception as error:  # transformers, the hub client and each weight format raise their own
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the model {name}. It should be the name of a CTC model on Hugging Face, "
            f"or a folder that holds one. {reason}"
        ) from error


def _model_key(name: str) -> object:
    """A folder's weights may be trained further under the same name."""
    if not Path(name).is_dir():
        return name
    files = [(path.name, path.stat()) for path in sorted(Path(name).iterdir()) if path.is_file()]
    return str(Path(name).resolve()), *((file, status.st_size, status.st_mtime_ns) for file, status in files)


def emissions_cache_path(audio: Audio, model: StrPath | None = None) -> Path:
    return cache.cache_path("emissions", ".npz", _CACHE_VERSION, audio.key, _model_key(str(model or DEFAULT_MODEL)))
