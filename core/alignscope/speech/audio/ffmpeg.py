"""Compressed audio and video, decoded once to a plain file in which every sample can be reached exactly and at once."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
import soundfile

from alignscope.errors import InputError, LimitError

MAX_SECONDS = 24 * 3600
# FFmpeg also opens playlists, which would read other files or the network in the user's name.
_CONTAINERS = "mp3,ogg,mov,matroska,aac,avi,asf,mpeg,mpegts,flv,wav,w64,flac,aiff,caf,amr,ac3,wv,ape,au"
_CHUNK = 1 << 16
# Before version 19, which has no such argument, PyAV fails on a tag that is not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


def mono(samples: np.ndarray, channel: int | None) -> np.ndarray:
    """One column of (samples, channels), or their mean."""
    if channel is not None or samples.shape[1] == 1:
        return np.ascontiguousarray(samples[:, channel or 0])
    return samples @ np.full(samples.shape[1], 1 / samples.shape[1], np.float32)


def check_length(path: Path, seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise LimitError(f"{path.name} lasts {seconds / 3600:.1f} hours; the limit is {MAX_SECONDS // 3600}.")


def cut_off(path: Path, detail: str) -> InputError:
    return InputError(f"{path.name} is cut off or damaged: {detail}. Copy or export it again.")


def probe(path: Path) -> tuple[int, int]:
    """The sample rate and the number of channels of the first audio stream."""
    with _open(path) as container:
        if not container.streams.audio:
            raise InputError(f"{path.name} has no audio track.")
        stream = container.streams.audio[0]
        if not stream.codec_context or not stream.rate or not stream.channels:
            raise _not_audio(path)
        check_length(path, (container.duration or 0) / av.time_base)
        return stream.rate, stream.channels


def decode(path: Path, target: Path, channel: int | None) -> None:
    """Write one channel, or the mean of all, to `target` on the time axis that a player shows."""
    with _open(path) as container:
        stream = container.streams.audio[0]
        rate = stream.rate
        with soundfile.SoundFile(target, "w", rate, 1, "PCM_16", format="RF64") as output:
            try:
                for position, samples in _chunks(container, stream):
                    check_length(path, position / rate)
                    # A video's sound may begin late or drop out. Smaller steps are rounded time stamps.
                    if position - output.frames > rate // 100:
                        while (missing := position - output.frames) > 0:
                            output.write(np.zeros(min(missing, _CHUNK), np.float32))
                    output.write(mono(samples, channel))
            except av.FFmpegError as error:
                raise cut_off(path, f"decoding fails at {output.frames / rate:.1f} s") from error
            found = output.frames / rate
        promised = float(stream.duration * stream.time_base) if stream.duration else 0.0
        if found < promised - 0.25 and _states_its_length(path, container.format.name):
            raise cut_off(path, f"it should last {promised:.1f} s, and ends after {found:.1f} s")


def _chunks(container: Any, stream: Any) -> Iterator[tuple[int, np.ndarray]]:
    """(first sample, array of (samples, channels)) for each run of decoded frames."""
    rate, channels = stream.rate, stream.channels
    resampler = av.AudioResampler("flt", stream.layout, rate)
    origin = (container.start_time or 0) / av.time_base
    run: list[np.ndarray] = []
    first = length = 0
    for packet in chain(container.demux(stream), [None]):
        for frame in [None] if packet is None else _frames(packet):
            time = getattr(frame, "time", None)
            position = first + length if time is None else round((time - origin) * rate)
            if run and (length >= _CHUNK or position - first - length > rate // 100):
                yield first, np.concatenate(run)
                run = []
            if not run:
                first, length = position, 0
            for converted in resampler.resample(frame):
                run.append(converted.to_ndarray().reshape(-1, channels))
                length += converted.samples
    if run:
        yield first, np.concatenate(run)


def _frames(packet: Any) -> list[Any]:
    try:
        return list(packet.decode())
    except av.InvalidDataError:  # players pass over a bad packet, such as a stray tag; the time stamps keep the place
        return []


def _states_its_length(path: Path, container_format: str) -> bool:
    """Without a Xing or Info frame an MP3's length is only a guess from its bit rate, as raw AAC's always is."""
    if container_format != "mp3":
        return "mov" in container_format
    with path.open("rb") as file:
        head = file.read(1 << 20)
    return any(mark + b"\0\0\0" in head for mark in (b"Xing", b"Info"))


def _open(path: Path) -> Any:
    try:
        options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
        return av.open(str(path.resolve()), options=options, **_ANY_TAGS)
    except av.FFmpegError as error:
        raise _not_audio(path) from error


def _not_audio(path: Path) -> InputError:
    with path.open("rb") as file:
        head = file.read(512)
    if not head:
        return InputError(f"{path.name} is empty.")
    if head[4:8] == b"ftyp" or head.startswith((b"RIFF", b"fLaC", b"OggS", b"ID3")):
        return cut_off(path, "its header or index is incomplete")
    kind = "its format is unknown" if b"\0" in head else "it holds text"
    return InputError(f"{path.name} is not an audio or video file: {kind}.")
