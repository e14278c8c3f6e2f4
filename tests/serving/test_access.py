import pytest
import soundfile

from alignscope.errors import InputError, LimitError
from alignscope.speech import Audio, examples
from alignscope_explorer.state import access as access_module
from alignscope_explorer.state.access import Access, Uploads


@pytest.fixture
def access(tmp_path):
    for name in ["served/a.wav", "served/deep/B.WAV", "served/.hidden/c.wav", "served-too/private.wav"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for link, target in [("out.wav", "served-too/private.wav"), ("door", "served-too"), ("in.wav", "served/a.wav")]:
        (tmp_path / "served" / link).symlink_to(tmp_path / target)
    (tmp_path / "served/loop.wav").symlink_to("loop.wav")
    return Access.for_path(tmp_path / "served")


def test_only_files_under_the_folder_are_listed_and_each_of_them_opens(access):
    assert access.files([".wav"]) == ["a.wav", "deep/B.WAV", "in.wav"]
    assert all(access.resolve(name).is_file() for name in access.files([".wav"]))


@pytest.mark.parametrize(
    "name",
    ["../served-too/private.wav", "{}/served-too/private.wav", "out.wav", "door/private.wav", "loop.wav", "no", "a\0"],
)
def test_a_path_that_leaves_the_folder_is_refused_like_one_that_does_not_exist(access, tmp_path, name):
    with pytest.raises(InputError, match="There is no"):
        access.resolve(name.format(tmp_path))


def test_a_bare_server_offers_no_file_and_only_the_default_model(access):
    bare = Access.for_path(None)
    assert bare.files([".wav"]) == [] and bare.model("default", "default") == "default"
    for refused in lambda: bare.resolve(access.folder / "a.wav"), lambda: bare.model("some/model", "default"):
        with pytest.raises(InputError, match="serve FOLDER"):
            refused()


def test_a_model_is_a_name_or_a_folder_under_the_one_served(access, tmp_path):
    assert access.model("some/model", "default") == "some/model"
    assert access.model("deep", "default") == str(access.folder / "deep")
    for name in str(tmp_path / "served-too"), "door":
        with pytest.raises(InputError):
            access.model(name, "default")


def test_each_visitor_has_a_private_folder_that_goes_with_them():
    mine, theirs = Uploads(), Uploads()
    path, other = mine.save("..\\../talk.wav", b"mine"), theirs.save("talk.wav", b"theirs")
    assert (path.name, path.read_bytes(), other.read_bytes()) == ("talk.wav", b"mine", b"theirs")
    assert path.parents[1].stat().st_mode & 0o077 == 0
    del mine
    assert not path.parents[1].exists() and other.exists()


def test_uploads_have_a_limit_and_the_oldest_make_room(monkeypatch):
    monkeypatch.setattr(access_module, "UPLOAD_LIMIT", 10)
    uploads = Uploads()
    paths = [uploads.save("talk.wav", b"1234") for _ in range(3)]
    with pytest.raises(LimitError, match="limited to"):
        uploads.save("long.wav", b"12345678901")
    assert [path.exists() for path in paths] == [False, True, True]


def test_what_was_cached_of_an_upload_goes_with_it(tmp_path, monkeypatch):
    monkeypatch.setenv("ALIGNSCOPE_CACHE", str(tmp_path / "cache"))
    soundfile.write(tmp_path / "talk.mp3", *soundfile.read(examples.AUDIO))
    uploads = Uploads()
    Audio(uploads.save("talk.mp3", (tmp_path / "talk.mp3").read_bytes())).read()
    assert list(tmp_path.glob("cache/**/*.wav"))
    uploads.close()
    assert not list(tmp_path.glob("cache/**/*.wav"))
