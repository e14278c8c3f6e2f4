"""Reviews of recordings that come from the explorer and not from a corpus: an example, an upload, a single file."""

from pathlib import Path

from alignscope import speech
from alignscope.annotation import Annotation
from alignscope.annotation.review import Store
from alignscope.speech.catalogue import transcript_beside
from alignscope_explorer.review.open_review import OpenReview
from alignscope_explorer.state.access import Access
from alignscope_explorer.state.recording import OpenRecording


class Strays:
    """A file under the folder served gets the review it would have in a corpus. Any other gets a private one."""

    def __init__(self, access: Access, author: str | None) -> None:
        self._access, self._author = access, author
        self._private = Store.temporary()
        self._opened: dict[Path | None, OpenRecording] = {}

    def is_new(self, recording: OpenRecording) -> bool:
        return self._opened.get(recording.audio) is not recording

    def desk(self, recording: OpenRecording, audio: Path) -> OpenReview:
        def align() -> Annotation:
            return (recording.result or speech.align_recording(recording.emissions, recording.transcript)).annotation

        folder = self._access.folder if self._access.allows(audio) else None
        if folder is None:
            review = self._private.review(f"{audio.stem} {hash(audio):x}", align, author=self._author)
        else:
            name = audio.resolve().relative_to(folder.resolve()).with_suffix("").as_posix()
            text = transcript_beside(audio)
            text = text if text and self._access.allows(text) else None
            review = Store(folder).review(name, align, audio=audio, text=text, author=self._author)
        if self._opened.get(audio, recording).words != recording.words:
            review.update(align())
        self._opened[audio] = recording
        desk = OpenReview(review, audio, temporary=folder is None)
        desk.use(recording.emissions)
        return desk
