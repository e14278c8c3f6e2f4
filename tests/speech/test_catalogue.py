import json

import pytest

from alignscope.errors import InputError
from alignscope.files import atomic_write
from alignscope.speech import Catalogue


def find_recordings(path):
    return list(Catalogue(path).values())


def folder_of(folder, *names):
    for name in names:
        atomic_write(folder / name, "")
    return folder


def manifest_of(folder, *rows):
    lines = (row if isinstance(row, str) else json.dumps({"text": "some words", **row}) for row in rows)
    atomic_write(folder / "manifest.json", "\r\n".join(lines).encode("utf-8-sig"))
    return folder / "manifest.json"


def test_audio_is_paired_with_its_namesake_at_any_depth_and_in_any_case(tmp_path):
    names = "ann/1.wav ann/1.lab bob/1.FLAC bob/1.TXT bob/1.TextGrid v1.2.mp3 V1.2.srt bare.wav README.txt ._x.wav"
    found = find_recordings(folder_of(tmp_path, *names.split()))
    assert [(each.name, each.transcript and each.transcript.name) for each in found] == [
        ("ann/1", "1.lab"),
        ("bare", None),
        ("bob/1", "1.TXT"),
        ("v1.2", "V1.2.srt"),
    ]
    assert found[2].annotations == (tmp_path / "bob/1.TextGrid",)
    with pytest.raises(InputError, match=r"add bare\.txt"):
        found[1].script()


def test_colliding_stems_get_names_of_their_own_and_keep_their_own_text(tmp_path):
    found = find_recordings(folder_of(tmp_path, "a.wav", "a.mp3", "A.wav", "a.wav.flac", "a.txt"))
    assert len({each.name.casefold() for each in found}) == 4
    assert {each.audio.name for each in found if each.transcript} == {"a.wav", "a.mp3"}


def test_saved_emissions_count_only_when_no_audio_is_beside_them(tmp_path):
    folder_of(tmp_path, "a.wav", "a.npz", "a.txt", "b.npz")
    assert [each.audio.name for each in find_recordings(tmp_path)] == ["a.wav", "b.npz"]


def test_a_lone_file_is_paired_as_in_its_folder(tmp_path):
    folder_of(
        tmp_path, "Take.wav", "take.TXT", "b.npy", "b.lab", "vocab.json", "b.tokens.txt", "c.wav", "C.wav", "c.txt"
    )
    for recording in find_recordings(tmp_path):
        assert Catalogue.single(recording.audio).files == recording.files


def test_annotations_go_to_the_recording_whose_folders_they_mirror(tmp_path):
    audio = "corpus/ann/1.wav corpus/bob/1.wav corpus/ann/2.wav corpus/bob/3.wav corpus/bob/3.mp3"
    theirs = "out/ann/1.json mfa/bob/1.TextGrid flat/1.eaf flat/2.eaf corpus/bob/2.TextGrid out/bob/3.mp3.json"
    found = find_recordings(folder_of(tmp_path, *audio.split(), *theirs.split()))
    assert {each.name: [path.relative_to(tmp_path).as_posix() for path in each.annotations] for each in found} == {
        "corpus/ann/1": ["out/ann/1.json"],
        "corpus/ann/2": ["flat/2.eaf"],
        "corpus/bob/1": ["mfa/bob/1.TextGrid"],
        "corpus/bob/3.mp3": ["out/bob/3.mp3.json"],
        "corpus/bob/3.wav": [],
    }


def test_manifest_rows_are_named_apart_and_a_bad_row_does_not_hide_the_rest(tmp_path):
    rows = [{"audio_filepath": name} for name in ("x/a.wav", "../y/a.wav", "x/b.wav", "x/b.wav")]
    stretch = {"audio_filepath": "x/b.wav", "offset": 2, "duration": "1.5"}
    found = find_recordings(manifest_of(tmp_path / "m", *rows, "", "{oops", stretch))
    assert [each.name for each in found] == ["m/x/a", "y/a", "b.wav", "b.wav-2", "line-6", "b@2.000"]
    assert (found[0].audio, found[0].script().text) == (tmp_path / "m/x/a.wav", "some words")
    assert "Line 6" in found[4].problem
    assert found[5].stretch == (2.0, 3.5)


def test_a_manifest_saved_as_one_list_gives_the_same(tmp_path):
    rows = [{"audio_filepath": "a.wav", "text": "one"}, {"audio_filepath": "b.wav", "text": "two"}]
    (tmp_path / "list.json").write_text(json.dumps(rows, indent=2))
    assert find_recordings(tmp_path / "list.json") == find_recordings(manifest_of(tmp_path, *rows))


def test_a_file_that_is_no_manifest_is_refused(tmp_path):
    with pytest.raises(InputError, match="audio_filepath"):
        find_recordings(manifest_of(tmp_path, '{"words": []}'))


def test_real_manifests_open(shared_data):
    for path in (shared_data / "formats" / "manifests").iterdir():
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        assert [(str(each.audio), each.text) for each in find_recordings(path)] == [
            (row["audio_filepath"], row["text"]) for row in rows
        ]
