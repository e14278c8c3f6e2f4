"""Compressed audio and video, decoded once to a plain file in which every sample can be reached exactly and at once."""

import mmap
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import av
import numpy as np
import soundfile

from alignscope.errors import InputError
from alignscope.speech.audio import length, mixing
from alignscope.speech.audio.track import Track

# FFmpeg also opens playlists, which would read other files or the network in the user's name.
_CONTAINERS = "mp3,ogg,mov,matroska,aac,avi,asf,mpeg,mpegts,flv,wav,w64,flac,aiff,caf,amr,ac3,wv,ape,au,nistsphere"
_BARE = ("mp3", "aac", "ac3", "amr")  # they hold no time stamps, and those that FFmpeg makes up assume one rate
_BROADCAST = ("mpeg", "mpegts")  # their clock may jump, and only the first packet of a bundle has a time stamp
# Before version 19, which has no such argument, PyAV fails on a tag that is not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}

_CHUNK = 1 << 16
_MIXING_STRIDE = 17  # this few samples tell how channels are related; a prime, so as to fall in step with no tone
_ROUNDING_SECONDS = 0.01  # a smaller step in the time stamps is no gap and no overlap
_LONGEST_OVERLAP = 0.5  # seconds; a longer step back is a clock that starts again, where files were joined
_LONGEST_BROADCAST_GAP = 10.0  # the same for a step ahead, in formats whose clock may jump. FFmpeg's own figure


def probe(path: Path) -> tuple[Track, ...]:
    """The audio tracks, of which at least one can be decoded."""
    with _open(path) as container:
        tracks = tuple(map(_track, container.streams.audio))
        if not tracks:
            raise InputError(f"{path.name} has no audio track.")
        if not any(track.rate for track in tracks):
            raise _not_audio(path)
        if container.format.name not in (*_BROADCAST, "avi"):  # their durations can be far off
            length.check_limit(path, (container.duration or 0) / av.time_base)
        return tracks


def decode(path: Path, target: Path, track: int, channel: int | None) -> None:
    """Write one channel, or the mean of all, to `target` on the time axis that a player shows."""
    rate = probe(path)[track].rate
    with soundfile.SoundFile(target, "w", rate, 1, "PCM_16", format="RF64") as output:
        try:
            for position, samples in _mixed(_runs(_placed(path, track), rate), channel):
                length.check_limit(path, position / rate)
                if abs(position - output.frames) > _ROUNDING_SECONDS / 2 * rate:
                    while (missing := position - output.frames) > 0:  # a video's sound may begin late or drop out
                        output.write(np.zeros(min(missing, _CHUNK), np.float32))
                    samples = samples[output.frames - position :]  # at a join, an encoder's padding overlaps
                output.write(np.rint(np.nan_to_num(samples) * 0x8000).clip(-0x8000, 0x7FFF).astype(np.int16))
        except av.FFmpegError as error:
            raise length.cut_off(path, f"decoding fails at {output.frames / rate:.1f} s") from error


def _track(stream: Any) -> Track:
    codec, tags = stream.codec_context, stream.metadata
    rate = codec.sample_rate if codec and codec.channels else 0
    words = " ".join(tags.get(key, "") for key in ("language", "title") if tags.get(key) != "und").split()
    label = "".join(filter(str.isprintable, " ".join(words)))[:60]
    return Track(rate, codec.channels if rate else 0, label, bool(stream.disposition & av.stream.Disposition.default))


def _packets(path: Path, track: int, skip: int = 0) -> Iterator[tuple[Any, Any]]:
    """The track's packets, each with its container. At the end, a file that should have had more is refused."""
    with _open(path, skip) as container:
        stream = container.streams.audio[track]
        first_byte, last_byte, end = None, skip, 0.0
        try:
            for packet in container.demux():  # of all streams, since the sound may end before the picture
                if (pts := packet.pts) is not None:
                    tick = packet.time_base  # arithmetic on fractions is slow
                    end = max(end, (pts + (packet.duration or 0)) * tick.numerator / tick.denominator)
                if packet.pos is not None:
                    first_byte, last_byte = packet.pos if first_byte is None else first_byte, packet.pos
                if packet.stream.index == stream.index:
                    yield container, packet
        except av.error.PatchWelcomeError:  # FFmpeg stops where a chain of Ogg files changes its rate or channels
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                link = content.find(b"OggS\0\2", last_byte + 1)
            if link < 0 or container.format.name != "ogg":
                raise
            yield from _packets(path, track, link)
        length.check_complete(path, _stated_length(container, stream, container.size - (first_byte or 0)), end)


def _placed(path: Path, track: int) -> Iterator[tuple[float, Any]]:
    """Each decoded frame with the second at which it is played."""
    origin, expected, seconds = None, 0.0, 0.0
    for container, packet in _packets(path, track):
        kind = container.format.name
        origin = (container.start_time or 0) / av.time_base if origin is None else origin
        frames = _frames(packet)
        if kind in _BARE and not frames and packet.size:
            expected += seconds  # a bad packet keeps its place
        for frame in frames:
            is_stamped = (
                kind not in _BARE and frame.time is not None and not (kind in _BROADCAST and packet.pos is None)
            )
            step = frame.time - origin - expected if is_stamped else 0.0
            # Where Vorbis changes the size of its blocks, its time stamps are off by a quarter of the difference.
            rounding = 1024 / frame.sample_rate if packet.stream.codec_context.name == "vorbis" else _ROUNDING_SECONDS
            if seconds and (step < -_LONGEST_OVERLAP or (kind in _BROADCAST and step > _LONGEST_BROADCAST_GAP)):
                origin += step
            elif abs(step) > (rounding if seconds else _ROUNDING_SECONDS):
                expected += step
            yield expected, frame
            seconds = frame.samples / frame.sample_rate
            expected += seconds


def _frames(packet: Any) -> list[Any]:
    try:
        return list(packet.decode())
    except av.InvalidDataError:  # players pass over a bad packet, such as a stray tag
        return []


def _runs(frames: Iterable[tuple[float, Any]], rate: int) -> Iterator[tuple[int, np.ndarray]]:
    """(first sample, array of (samples, channels) at `rate`) for frames that follow each other without a step."""
    for _, alike in groupby(frames, lambda each: (each[1].format.name, each[1].layout.name, each[1].sample_rate)):
        resampler = av.AudioResampler("flt", rate=rate)
        run = av.AudioFifo()  # converting each frame by itself would take longer than decoding it
        start = seconds = 0.0
        for time, frame in alike:
            if seconds and (seconds * rate >= _CHUNK or abs(time - start - seconds) * rate > 1):
                if converted := resampler.resample(run.read()):
                    yield round(start * rate), _joined(converted)
                seconds = 0.0
            if not seconds:
                start = time
            frame.pts = None  # the queue would refuse a step
            run.write(frame)
            seconds += frame.samples / frame.sample_rate
        if converted := (resampler.resample(run.read()) if seconds else []) + resampler.resample(None):
            yield round(start * rate), _joined(converted)


def _joined(frames: list[Any]) -> np.ndarray:
    return np.concatenate([frame.to_ndarray().reshape(frame.samples, -1) for frame in frames])


def _mixed(runs: Iterable[tuple[int, np.ndarray]], channel: int | None) -> Iterator[tuple[int, np.ndarray]]:
    recent = np.zeros((1, 1))  # the channels' covariance. It fades, as a file may be joined from several recordings
    for position, samples in runs:
        channels = samples.shape[1]
        if channel is not None or channels == 1:
            yield position, samples[:, min(channel or 0, channels - 1)]
        else:
            recent = mixing.covariance(samples[::_MIXING_STRIDE]) + (recent / 2 if len(recent) == channels else 0)
            yield position, samples @ mixing.mean_weights(recent)


def _stated_length(container: Any, stream: Any, size: int) -> float:
    """The seconds that the file says it lasts, or 0. `size` is the bytes from its first packet on."""
    kind, seconds = container.format.name, (container.duration or 0) / av.time_base
    if kind in ("avi", "caf"):  # FFmpeg lowers the duration to fit a short file, but leaves the header's count of ticks
        seconds = float(stream.frames * stream.time_base)
        return seconds if stream.frames != 1 << 30 else 0.0  # what a program writes to a pipe
    bit_rate = sum(each.codec_context.bit_rate or 0 for each in container.streams if each.codec_context)
    is_guessed = abs(seconds * bit_rate / 8 - size) < 0.01 * size + 1024  # which PyAV does not tell
    return 0.0 if is_guessed or kind in ("ogg", *_BROADCAST) else seconds  # these have only a last time stamp


def _open(path: Path, skip: int = 0) -> Any:
    try:
        options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file", "skip_initial_bytes": str(skip)}
        return av.open(str(path.resolve()), options=options, **_ANY_TAGS)
    except av.FFmpegError as error:
        raise _not_audio(path) from error


def _not_audio(path: Path) -> InputError:
    with path.open("rb") as file:
        head = file.read(512)
    if not head:
        return InputError(f"{path.name} is empty.")
    if head[4:8] == b"ftyp" or head.startswith((b"RIFF", b"RF64", b"riff", b"FORM", b"caff", b"fLaC", b"OggS", b"ID3")):
        return length.cut_off(path, "its header or index is incomplete")
    kind = "its format is unknown" if b"\0" in head else "it holds text"
    return InputError(f"{path.name} is not an audio or video file: {kind}.")
