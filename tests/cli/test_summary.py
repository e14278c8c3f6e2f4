import csv
import shutil
from pathlib import Path

from alignscope.annotation import read
from alignscope.speech import examples

WRONG = (
    "purple monkeys juggle quickly beyond frozen lakes while grumpy bankers yodel among sixty jumping zebras "
    "looking for bubbling cucumber juice by my kitchen"
)


def test_the_summary_gives_the_speakers_and_the_fit(alignscope):
    words = examples.TRANSCRIPT.read_text().split()
    Path("talk.stm").write_text(f"speech 1 Ann 0 3 {' '.join(words[:7])}\nspeech 1 Bob 3 12 {' '.join(words[7:])}\n")
    said = alignscope("align speech.npz talk.stm -o out.json").err
    assert f"2 speakers: Ann (7), Bob ({len(words) - 7}). Fit: {read('out.json').fit:.2f}." in said


def test_a_text_that_does_not_match_is_refused_and_heads_the_table_of_a_corpus(alignscope):
    alignscope("align speech.npz -o out.json --text", WRONG, code=1)
    assert not Path("out.json").exists()

    Path("corpus").mkdir()
    words = examples.TRANSCRIPT.read_text().split()
    worse = ("purple" if at % 5 == 4 else word for at, word in enumerate(words))
    for name, text in ("a", " ".join(words)), ("b", " ".join(worse)), ("c", WRONG):
        shutil.copy("speech.npz", f"corpus/{name}.npz")
        Path(f"corpus/{name}.txt").write_text(text)
    for state in "aligned", "kept":
        assert "refused      c" in alignscope("align corpus -o out", code=1).err
        rows = list(csv.DictReader(Path("out/alignscope-fit.tsv").read_text("utf-8-sig").splitlines(), delimiter="\t"))
        assert [(row["recording"], row["state"]) for row in rows] == [("c", "refused"), ("b", state), ("a", state)]
        assert float(rows[2]["fit"]) == round(read("out/a.json").fit, 3)
