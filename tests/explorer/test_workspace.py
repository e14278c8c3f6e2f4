"""What a page may open, and whose uploads are whose."""

import os
import time

import pytest
import soundfile

from alignscope import speech
from alignscope.annotation.review import edits
from alignscope.errors import InputError, LimitError
from alignscope.speech import Audio, examples
from alignscope_explorer.state import loading, uploads
from alignscope_explorer.state.uploads import Visitor
from alignscope_explorer.state.workspace import SPEECH_EXAMPLE, Workspace

ANN, BOB = Visitor(login="ann"), Visitor(login="bob")


@pytest.fixture
def workspace(tmp_path):
    for name in ["served/a.wav", "served/deep/B.WAV", "served/.hidden/c.wav", "served-too/private.wav"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for link, target in [("out.wav", "served-too/private.wav"), ("door", "served-too"), ("in.wav", "served/a.wav")]:
        (tmp_path / "served" / link).symlink_to(tmp_path / target)
    (tmp_path / "served/loop.wav").symlink_to("loop.wav")
    return Workspace(tmp_path / "served")


def upload(workspace, text="This voice was made by a computer.", name="talk"):
    workspace.drop(f"{name}.npz", examples.EMISSIONS.read_bytes())
    workspace.drop(f"{name}.txt", text.encode())
    return workspace.keep(workspace.dropped())


def test_only_files_under_the_folder_are_listed(workspace):
    workspace.scan()
    assert workspace.reviewable() == ["a", "deep/B", "in"]
    assert workspace.name_of("deep/B.WAV") == "deep/B"


@pytest.mark.parametrize(
    "name",
    ["../served-too/private.wav", "{}/served-too/private.wav", "out.wav", "door/private.wav", "loop.wav", "no", "a\0"],
)
def test_a_path_that_leaves_the_folder_is_refused_like_one_that_does_not_exist(workspace, tmp_path, name):
    for look_up in workspace.name_of, workspace.row:
        with pytest.raises(InputError, match="There is no"):
            look_up(name.format(tmp_path))


@pytest.mark.parametrize(("source", "beside"), [("talk.flac", "talk.txt"), ("talk.npy", "tokens.txt")])
def test_what_lies_beside_a_served_file_is_not_followed_out_of_the_folder(workspace, tmp_path, source, beside):
    (tmp_path / "private.txt").write_text("private")
    (workspace.folder / source).write_bytes(b"")
    (workspace.folder / beside).symlink_to(tmp_path / "private.txt")
    assert workspace.row("talk").recording.files == [workspace.folder / source]
    with pytest.raises(InputError, match="in the folder served"):
        workspace.name_of(source)


def test_a_bare_server_offers_no_file_and_only_its_own_model(workspace):
    bare = Workspace()
    bare.scan()
    assert bare.reviewable() == [SPEECH_EXAMPLE] and bare.with_model("") == bare.settings
    with pytest.raises(InputError, match="There is no"):
        bare.name_of(workspace.folder / "a.wav")
    with pytest.raises(InputError, match="serve FOLDER"):
        bare.with_model("some/model")
    assert [bare.with_model(name).model for name in ("builtin", speech.LARGE_MODEL)] == ["builtin", speech.LARGE_MODEL]


def test_a_model_is_a_name_or_a_folder_under_the_one_served(workspace, tmp_path):
    assert workspace.with_model("some/model").model == "some/model"
    assert workspace.with_model("deep").model == str(workspace.folder / "deep")
    for name in str(tmp_path / "served-too"), "door":
        with pytest.raises(InputError):
            workspace.with_model(name)


@pytest.mark.parametrize("visitor", [Visitor(), ANN, Visitor(browser="secret")])
def test_an_upload_stays_for_its_owner_and_is_hidden_from_others(visitor):
    name = upload(Workspace(visitor=visitor), name="..\\../talk")
    assert Workspace(visitor=visitor).row(name).label == "talk.npz (upload)"
    assert Workspace(visitor=visitor).uploads.folder.stat().st_mode & 0o077 == 0
    for other in BOB, Visitor(browser="another"):
        with pytest.raises(InputError, match="There is no"):
            Workspace(visitor=other).row(name)


def test_a_dropped_recording_is_aligned_once_for_both_tabs_and_its_words_name_the_upload(monkeypatch):
    calls, align, workspace = [], speech.align, Workspace()
    monkeypatch.setattr(speech, "align", lambda *arguments: calls.append(arguments) or align(*arguments))
    workspace.drop("talk.flac", examples.AUDIO.read_bytes())
    workspace.drop("talk.txt", examples.TRANSCRIPT.read_bytes())
    opened = loading.dropped(workspace, "", lambda _: None)
    reviewed = workspace.review(opened.name, lambda _: None).document.annotation()
    assert len(calls) == 1 and opened.name == "upload:talk" and not workspace.uploads.waiting()
    assert opened.result.annotation.audio == str(workspace.row(opened.name).recording.audio)
    assert [word.span for word in reviewed.words] == [word.span for word in opened.result.annotation.words]


def test_uploads_are_not_offered_as_part_of_a_folder_that_holds_them():
    mine = Workspace(visitor=ANN)
    path, home = mine.row(upload(mine)).recording.audio, Workspace(uploads.data_folder(), visitor=BOB)
    home.scan()
    assert home.served.rows == {}
    with pytest.raises(InputError, match="There is no"):
        home.name_of(path)


def test_a_second_upload_of_a_name_leaves_the_first_and_the_same_files_again_are_the_same_upload():
    workspace = Workspace()
    names = [upload(workspace, text) for text in ("This voice", "This voice was", "This voice")]
    assert names == ["upload:talk", "upload:talk-2", "upload:talk"]
    assert workspace.row(names[0]).recording.script().text == "This voice"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("photo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "photo.png is not an audio or video file"),
        ("talk.txt", b"", "talk.txt: The transcript is empty"),
        ("vocab.json", b"{oops", "^vocab.json is not valid JSON"),
        ("talk.npz", b"PK cut off", "^talk.npz is"),
    ],
)
def test_a_file_that_is_good_for_nothing_is_refused_on_arrival_and_leaves_the_others_waiting(name, content, cause):
    workspace = Workspace()
    workspace.drop("good.txt", b"some words")
    with pytest.raises(InputError, match=cause):
        workspace.drop(name, content)
    assert [path.name for path in workspace.uploads.folder.rglob("*.*") if path.is_file()] == ["good.txt"]


def test_past_the_limit_an_upload_is_refused_and_no_other_makes_room(monkeypatch):
    monkeypatch.setattr(uploads, "VISITOR_LIMIT", examples.EMISSIONS.stat().st_size * 1.5)
    name = upload(workspace := Workspace(visitor=ANN))
    with pytest.raises(LimitError, match="Remove some"):
        upload(workspace, "other words")
    monkeypatch.setattr(uploads, "UPLOAD_LIMIT", 10)
    with pytest.raises(LimitError, match="limited to"):
        Workspace().drop("long.txt", b"12345678901")
    assert workspace.row(name).recording.audio.exists()


def test_removing_an_upload_erases_its_files_and_its_review():
    name = upload(workspace := Workspace())
    workspace.review(name, lambda _: None).edit(edits.flag, 0, note="confidential")
    workspace.remove(name)
    (store,) = (path for path in workspace.uploads.folder.rglob("*") if path.is_file())
    assert b"confidential" not in store.read_bytes() and workspace.progress() == {}
    assert not workspace.review(upload(workspace), lambda _: None).document[0].word.flagged


@pytest.mark.parametrize("how", ["removed", "cleared", "expired"])
def test_what_was_cached_of_an_upload_goes_with_it(tmp_path, monkeypatch, how):
    monkeypatch.setenv("ALIGNSCOPE_CACHE", str(tmp_path / "cache"))
    soundfile.write(tmp_path / "talk.mp3", *soundfile.read(examples.AUDIO))
    workspace = Workspace(visitor=Visitor(browser="secret"))
    workspace.drop("talk.mp3", (tmp_path / "talk.mp3").read_bytes())
    Audio(workspace.dropped().audio).read()
    name = None if how == "cleared" else workspace.keep(workspace.dropped())
    uploads.erase_expired()
    assert list(tmp_path.glob("cache/**/*.wav"))
    if how == "expired":
        os.utime(workspace.uploads.folder, (0, time.time() - uploads.EXPIRY_DAYS * 86_400 - 60))
        uploads.erase_expired()
    else:
        workspace.remove(name) if name else workspace.uploads.erase()
    assert not list(tmp_path.glob("cache/**/*.wav")) and not list(uploads.data_folder().rglob("*.mp3"))
