"""Pack cmudict.dict, from github.com/cmusphinx/cmudict, for the package: no comments or variant numbers, and sorted."""

import lzma
import re
from pathlib import Path

import typer

from alignscope.speech.text.lexicon import cmudict


def main(source: Path) -> None:
    lines = [re.sub(r"\(\d+\)| #.*", "", line) for line in source.read_text().splitlines()]
    lines.sort(key=lambda line: line.split()[0] + " ")  # a word's variants keep their order
    cmudict.PATH.write_bytes(lzma.compress("\n".join(dict.fromkeys(lines)).encode()))


if __name__ == "__main__":
    typer.run(main)
