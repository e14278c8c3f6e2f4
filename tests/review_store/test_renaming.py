"""Reviews follow the content of their files, whatever is done to the names."""

import os
import shutil
from itertools import permutations
from pathlib import Path

import pytest

from alignscope import annotation
from alignscope.annotation import Annotation, Word
from alignscope.annotation.review import Files, Store, edits


def add(folder, name, imported):
    """Files of one size and one time, as an archive leaves them. The review's note says whose it is."""
    (folder / f"{name}.wav").write_text(f"sound {name}")
    os.utime(folder / f"{name}.wav", (0, 0))
    (folder / f"{name}.txt").write_text("hello")
    annotation.write(Annotation(1.0, (Word("hello", 0.1, 0.5),)), folder / f"{name}.TextGrid")
    review(folder, name, imported).edit(edits.flag, 0, note=name)


def review(folder, name, imported):
    audio = folder / f"{name}.wav"
    if imported:
        return Store(folder).import_file(audio.with_suffix(".TextGrid"), audio=audio)
    made = Annotation(1.0, (Word("hello", 0.1, 0.5),))
    return Store(folder).review(name, lambda: made, audio=audio, text=audio.with_suffix(".txt"))


def rename(folder, old, new):
    for path in list(folder.glob(f"{old}.*")):
        path.rename(path.with_stem(new))


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize(
    ("steps", "owners"),
    [("23 12", {"2": "1", "3": "2"}), ("1x 21 x2", {"1": "2", "2": "1"}), ("23 12 +1", {"1": "", "2": "1", "3": "2"})],
)
def test_after_any_renaming_each_recording_has_its_own_review_in_any_order(tmp_path, imported, steps, owners):
    for number, order in enumerate(permutations(owners)):
        (folder := tmp_path / str(number)).mkdir()
        add(folder, "1", imported)
        add(folder, "2", imported)
        for old, new in steps.split():
            if old == "+":
                for path in list(folder.glob("2.*")):
                    shutil.copy(path, path.with_stem(new))
                (folder / f"{new}.wav").write_text("sound +")
            else:
                rename(folder, old, new)
        documents = {name: review(folder, name, imported).document for name in order}
        assert {name: document[0].word.note for name, document in documents.items()} == owners
        assert not any(document.notice for document in documents.values())
        assert len(Store(folder).progress()) == len(owners)


def test_one_look_at_a_folder_moves_every_review(tmp_path):
    add(tmp_path, "1", False)
    add(tmp_path, "2", False)
    rename(tmp_path, "2", "3")
    rename(tmp_path, "1", "2")
    store = Store(tmp_path)
    assert store.follow({name: Files(tmp_path / f"{name}.wav", tmp_path / f"{name}.txt") for name in "23"})
    assert {name: store.open(name).document[0].word.note for name in store.progress()} == {"2": "1", "3": "2"}


def test_the_store_is_opened_by_its_plain_name_as_a_windows_share_needs(tmp_path, monkeypatch):
    """As a URI, a share has a host, which SQLite refuses."""
    monkeypatch.setattr(Path, "as_uri", lambda path: f"file://nas{path}")
    add(tmp_path, "1", False)
    assert review(tmp_path, "1", False).document[0].word.note == "1"


def test_a_copy_starts_a_review_of_its_own(tmp_path):
    add(tmp_path, "1", False)
    for path in list(tmp_path.glob("1.*")):
        shutil.copy(path, path.with_stem("2"))
    assert [review(tmp_path, name, False).document[0].word.note for name in "21"] == ["", "1"]


def test_an_open_review_edits_its_own_words_after_another_took_its_name(tmp_path):
    add(tmp_path, "1", False)
    add(tmp_path, "2", False)
    first = review(tmp_path, "1", False)
    for old, new in "1x", "21", "x2":
        rename(tmp_path, old, new)
    review(tmp_path, "1", False)
    first.undo()
    assert [review(tmp_path, name, False).document[0].word.note for name in "12"] == ["2", ""]
