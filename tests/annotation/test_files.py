import pytest

from alignscope.errors import InputError, LimitError
from alignscope.files import atomic_path, atomic_write, decode_text, read_text, visible_files


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "utf-8") for text in ("a–b", "é", "ˈˌːʰʷ", "1+1 ~{ab~}", "x +ADw-", "😀", "", "a\n" * 200_000 + "é")),
        *((text, "cp1252") for text in ("café au lait", "beauty’s rose", "el niño comió", "paid £43 for it")),
        ("naïve café", "cp1252"),
        *((text, encoding) for text in ("Proszę usiąść", "Hvala, što želiš") for encoding in ("iso8859-2", "cp1250")),
        ("今日はいい天気ですね", "shift_jis"),
        ("今天天气很好，我们去公园吧", "gb18030"),
        ("Привет, как дела сегодня", "cp1251"),
        ("hi", "utf-16"),
        ("hello there", "utf-16-le"),
        ("café", "utf-8-sig"),
    ],
    ids=lambda value: value[:12],
)
def test_text_is_read_in_the_encoding_it_was_saved_in(text, encoding):
    assert decode_text(text.encode(encoding)) == text


def test_all_line_ends_become_one():
    assert decode_text(b"a\r\nb\rc\n") == "a\nb\nc\n"


def test_a_file_that_is_binary_missing_or_too_large_is_refused(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(bytes(range(256)) * 4)
    with pytest.raises(InputError, match="not a text file"):
        read_text(path)
    with pytest.raises(LimitError):
        read_text(path, limit=100)
    with pytest.raises(InputError, match="No such file"):
        read_text(tmp_path / "b.txt")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    atomic_write(path := tmp_path / "new" / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], "old")


def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "a.txt").touch(0o600)
    atomic_write(path, "new")
    assert (path.stat().st_mode & 0o777, path.read_text()) == (0o600, "new")


def test_an_input_is_not_replaced_under_another_name(tmp_path):
    (source := tmp_path / "a.txt").write_text("mine")
    (tmp_path / "b.txt").hardlink_to(source)
    with pytest.raises(InputError, match="never replaced"):
        atomic_write(tmp_path / "b.txt", "new", inputs=[source])


def test_a_walk_passes_over_hidden_files_and_does_not_circle(tmp_path):
    for name in "a/x.wav", "a/._x.wav", ".git/y.wav", "__MACOSX/z.wav":
        atomic_write(tmp_path / name, "")
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    (tmp_path / "b").symlink_to(tmp_path / "a")
    assert list(visible_files(tmp_path)) == [tmp_path / "a" / "x.wav"]
