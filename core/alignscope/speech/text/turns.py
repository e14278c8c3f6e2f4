"""Speaker labels and time stamps that were typed into the text.

A word that is taken for a label is lost, so one line seldom decides. `Q:` and `[00:00:08]` are never prose, but
`Diane:` and `10:30` count only where the text as a whole is laid out in that way.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import regex

from alignscope.annotation.model import Utterance

WORDS_A_SECOND = (0.2, 8.0)  # stamps that imply a rate outside these are verse numbers or the time of day

_CLOCK = r"\d{1,3}:[0-5]\d(?::[0-5]\d)?(?:[.,]\d{1,6}|(?<=:\d\d:\d\d)[-:;]\d\d?(?![\d:]))?(?![\d:]\d)"
_TIME = rf"(?:{_CLOCK}|\d{{1,6}}\.\d+s)"
_TIMES = rf"(?P<time>{_TIME})(?: ?(?:-{{1,2}}>|[-–—]|to|\t|(?<=\.\d+),) ?(?P<time>{_TIME}))?"
_BRACKETED = rf"(?P<bracket>[\[(<{{#]) ?{_TIMES} ?[\])>}}#]"
_STAMP = rf"(?:{_BRACKETED}|{_TIMES}(?![^\s:])|(?P<time>\d+\.\d+)\t(?P<time>\d+\.\d+)(?=\t))"
_STAMP_WITHIN = regex.compile(rf"(?=[\[<{{#]|\(\d+:\d\d:|\(00:){_BRACKETED}")  # (3:16) may be a verse
_NAME = r"\p{L}[\p{L}\p{M}\d_.'’-]{0,29}(?:,? [\p{L}\d#][\p{L}\p{M}\d_.'’-]{0,29}){0,3}"
_ASIDE = r"(?: ?\([^()\d\n]{1,30}\))?"  # JOHN (on the phone):
_COLON = r" ?(?::(?=\s|$|[\p{L}\[])|：|\t(?=[^\s\d\[(]))"
_NUMBERED = (
    r"(?i:(?:speaker|spk|sprecher(?:in)?|locuteur|hablante|participant|person|voice)[ _-]?#?(?:\d+|(?<=[ _-])[a-z]))"
)
_ROLE = (
    rf"[QA]|[SPIR]\d{{1,2}}|{_NUMBERED}"
    r"|(?i:(?:unknown |unidentified )?speaker|narrator|(?:interviewe[re]|respondent|moderator)(?: ?\d+)?)"
)
_OPENING = regex.compile(
    rf"\s*(?P<dash>>>+|[-–—](?= ?[\p{{L}}\[]))? ?(?:{_STAMP}[ \t]*(?:[-–—|:] )?)?"
    rf"(?:(?P<name_part>\[(?P<name>{_NAME})\](?P<colon>{_COLON})?|\*?(?P<name>{_NAME}){_ASIDE}"
    rf"(?:[ \t]+(?:- )?{_STAMP}(?:(?P<colon>{_COLON})|\s*$|(?<=[\])]))|(?P<colon>{_COLON}))"
    rf"|(?P<name>{_NUMBERED})(?:[ \t]+{_STAMP}|\s*$|(?<=_\d+)(?= ))|<(?P<name>{_NUMBERED}|S\d\d?)>:?"
    r"|(?P<name>[QA])(?P<stop>\.)(?=\s))"
    rf"[ \t]*(?:(?=[\[(<{{#]){_STAMP})?)?"
)
_MAY_OPEN = regex.compile(rf"[:：\t]|^\W{{0,9}}(?:[QA]\.|>>|[\[<]|{_NUMBERED})|^\s*[-–—]")
_IS_ROLE, _IS_NUMBERED = regex.compile(_ROLE), regex.compile(_NUMBERED)
_OPENS_WITH_ROLE = regex.compile(rf"\s*(?:{_ROLE}):")
_BEFORE_A_LABEL = regex.compile(rf"(?<=[.?!]) +(?=(?:{_ROLE}): )")
_LINE_NUMBER = regex.compile(r"^\s*(\d{1,4})[.)]?(?:\s+|$)")
_NUMBER_AND_LABEL = regex.compile(
    rf"(?m)^[ \t]*\d{{1,4}}[.)]?[ \t]+(?:[QA]\.\s|(?:{_ROLE}|\p{{Lu}}[\p{{Lu}}. ]{{1,30}}):)"
)
_FROM_ZERO = regex.compile(r"00:|0:\d\d[:.,]")  # no time of day is written so
_PARTICLES = frozenset(("de", "da", "di", "du", "del", "der", "van", "von", "la", "le", "al", "bin", "of", "the"))
_NO_NAME = regex.compile(
    r"(?:notes?|n\.?b|p\.?s|warning|caution|important|attention|tip|hint|example|remember|update|edit|re|fwd|subject"
    r"|from|to|cc|date|time|place|location|duration|title|author|editor|translator|language|source|summary|abstract"
    r"|contents|chapter|part|book|volume|section|act|scene|step|rule|lesson|exercise|figure|table|item|day|week"
    r"|question|answer|problem|solution|result|reason|conclusion|introduction|moral|definition|ingredients|method"
    r"|first(?:ly)?|second(?:ly)?|third(?:ly)?|one|two|three|next|then|finally|also|again|now|here|today|so|and|but"
    r"|yes|no|look|listen|see|well|breaking|pros|cons|(?:mon|tues|wednes|thurs|fri|satur|sun)day|https?)\.?(?: .*)?"
    r"|.*\b(?:said|says|asked|replied|wrote|follows|this|is|was|are|date|updated)|.*[说說道问問曰]",
    regex.IGNORECASE,
)
_UNFINISHED = regex.compile(r"[\p{Ll},;]\s*$")
_WORDS_TO_A_LABEL = 400  # at the most, on average; rarer ones are colons in prose


@dataclass
class _Line:
    """A line, with what it seems to open with. Whatever is not accepted goes back into `text`."""

    whole: str
    text: str
    after_stamp: str = ""  # the text, if the name is no label
    name: str | None = None
    times: tuple[float, ...] = ()
    sure_name: bool = False
    sure_times: bool = False
    dash: bool = False  # subtitles' sign for another speaker
    with_stop: bool = False  # "Q." for "Q:"
    leads: bool = True  # the stamp comes before the name

    def drop_name(self) -> None:
        self.name, self.text, self.times = None, self.after_stamp, self.times if self.leads else ()


def with_turns(utterances: Sequence[Utterance], *, subtitles: bool = False) -> list[Utterance]:
    """The utterances cut at their labels and stamps, which become speakers and times."""
    parsed = [[_parse(line) for line in _lines(utterance.text)] for utterance in utterances]
    lines = [line for each in parsed for line in each]
    _judge_stamps(lines)
    _judge_names(parsed, subtitles)
    # Subtitles for the deaf name a speaker only where the picture does not, so that label holds for its cue alone.
    lasting = not subtitles or bool(next((line.name for line in lines if line.whole.strip()), None))
    turns: list[Utterance] = []
    speaker = None
    for utterance, own in zip(utterances, parsed, strict=True):
        parts = list(_parts(own, utterance, utterance.speaker or (speaker if lasting else None), subtitles))
        speaker = parts[-1].speaker if parts and not utterance.speaker else None
        turns += _timed_by_stamps(parts) if utterance.start is None else _sharing(parts, utterance)
    return turns


def _lines(text: str) -> list[str]:
    """The lines, with every label at the start of one."""
    lines = text.splitlines()
    # A court's transcript numbers every line.
    if len(_NUMBER_AND_LABEL.findall(text)) > 1:
        numbers = [int(match[1]) for line in lines if (match := _LINE_NUMBER.match(line))]
        counted = sum(after in (number + 1, 1) for number, after in pairwise(numbers)) + 1
        if counted >= 0.8 * sum(bool(line.strip()) for line in lines):
            lines = [_LINE_NUMBER.sub("", line) for line in lines]
    return [
        part for line in lines for part in (_BEFORE_A_LABEL.split(line) if _OPENS_WITH_ROLE.match(line) else [line])
    ]


def _parse(line: str) -> _Line:
    if not _MAY_OPEN.search(line) or not (match := _OPENING.match(line)):
        return _Line(line, line)
    name, stamps = match["name"], match.captures("time")
    if not name and not stamps:
        return _Line(line, line, dash=bool(match["dash"]))
    leading = sum(not name or at < match.start("name") for at in match.starts("time"))
    leads, stamps = bool(leading), stamps[: leading or 2]
    in_brackets = bool(name) and match["name_part"][0] == "["
    found = _Line(
        line,
        line[match.end() :],
        line[match.start("name_part") :] if name and leads else line,
        name,
        tuple(map(_seconds, stamps)),
        sure_name=bool(name and not match["stop"] and (_IS_ROLE.fullmatch(name) or in_brackets)),
        sure_times=bool(match["bracket"]) or any(_FROM_ZERO.match(stamp) for stamp in stamps),
        dash=bool(match["dash"]),
        with_stop=bool(match["stop"]),
        leads=leads,
    )
    if name and not _IS_NUMBERED.fullmatch(name) and ((in_brackets and not match["colon"]) or _NO_NAME.fullmatch(name)):
        found.drop_name()  # [laughter], or Note:
    elif name and leads and len(match.captures("time")) > leading and not match["colon"]:
        found.drop_name()  # 00:00:08 At 10:30
    elif name and not found.sure_name and " " in name and not _is_capitalised(name):
        found.drop_name()
    return found


def _seconds(stamp: str) -> float:
    """Frames or tenths after the seconds, as in 00:00:08:12 or #00:00:08-3#, are well within the slack."""
    fields = regex.split("[-:;]", stamp.rstrip("s").replace(",", "."))[:3]
    return sum(float(field) * 60**power for power, field in enumerate(reversed(fields)))


def _is_capitalised(name: str) -> bool:
    first, *rest = name.split()
    return not first[0].islower() and all(not part[0].islower() or part in _PARTICLES for part in rest)


def _judge_stamps(lines: Sequence[_Line]) -> None:
    """Stamps such as 10:30 must run on as a recording's clock does."""
    stamped = [at for at, line in enumerate(lines) if line.times]
    if all(lines[at].sure_times for at in stamped):
        return
    times = [lines[at].times[0] for at in stamped]
    words = sum(len(line.text.split()) for line in lines[stamped[0] : stamped[-1]])
    laid_out = times[0] < 60 or all(
        lines[at].name or not lines[at].text.strip() or len(lines[at].times) > 1 for at in stamped
    )
    runs_on = len(times) > 1 and _rise(times) and words <= WORDS_A_SECOND[1] * (times[-1] - times[0] + 1)
    steady = len(times) > 2 and words >= WORDS_A_SECOND[0] * (times[-1] - times[0])
    in_sentences = all(lines[at].text.lstrip()[:1].islower() for at in stamped)  # 10:30 came and went
    if runs_on and (laid_out or (steady and not in_sentences)):
        return
    for line in (lines[at] for at in stamped):
        if not line.sure_times and not line.sure_name and not (line.name and line.times[0] < 60):
            line.name, line.times, line.text = None, (), line.whole


def _rise(times: Sequence[float]) -> bool:
    """One in ten may be mistyped."""
    return times[0] < times[-1] and 10 * sum(later < time for time, later in pairwise(times)) <= len(times)


def _judge_names(parsed: Sequence[Sequence[_Line]], subtitles: bool) -> None:
    lines = [line for each in parsed for line in each]
    counts = Counter(line.name for line in lines if line.name)
    if not counts:
        return
    with_stop = {line.name for line in lines if line.with_stop}
    for each in parsed:
        for above, line in pairwise([_Line("", ""), *each]):
            if not line.name or line.sure_name:
                continue
            if line.with_stop:
                doubtful = with_stop != {"Q", "A"}
            elif counts[line.name] > 1:
                doubtful = False
            else:  # a line that was broken in mid-sentence may begin with anything
                wrapped = not above.name and not line.times and not line.dash and _UNFINISHED.search(above.text)
                doubtful = line.name[0].islower() or bool(wrapped) or len(line.name.split()[0]) > 20
            if doubtful:
                line.drop_name()
    if not _is_dialogue(lines):
        stamped = [line for line in lines if line.times]
        with_stamps = 2 * sum(bool(line.name) for line in stamped) > len(stamped)
        for line in lines:
            if line.name and not (line.sure_name or (with_stamps and line.times) or _stands_out(line, subtitles)):
                line.drop_name()


def _is_dialogue(lines: Sequence[_Line]) -> bool:
    """Whether labels open most paragraphs, or come again and again."""
    named = [line for line in lines if line.name]
    if len(named) < 2:
        return False
    filled = [line for line in lines if line.whole.strip()]
    openings = [line for above, line in pairwise([_Line("", ""), *lines]) if line.whole.strip() and not above.whole]
    paragraphs = openings if len(openings) > 1 else filled
    counts = Counter(line.name for line in named)
    recurring = [count for count in counts.values() if count > 1]
    if 2 * sum(bool(line.name) for line in paragraphs) >= len(paragraphs):
        return bool(recurring) or (bool(filled[0].name) and len(counts) <= 4)  # more are a glossary's headwords
    words = sum(len(line.whole.split()) for line in filled)
    opens = bool(filled[0].name) and len(named) > 2
    return len(recurring) > 1 - opens and words <= _WORDS_TO_A_LABEL * sum(recurring)


def _stands_out(line: _Line, subtitles: bool) -> bool:
    """Whether it is a label even as the only one: it is in capitals, and what follows is not."""
    name, text = line.name or "", line.text.strip()
    return name.isupper() and (subtitles or (len(name) > 1 and text[:1].isupper() and not text.isupper()))


def _parts(lines: Sequence[_Line], whole: Utterance, speaker: str | None, subtitles: bool) -> Iterator[Utterance]:
    """A part for each label and stamp, with the times that were typed. Some have no text."""
    texts: list[str] = []
    times: tuple[float, ...] = ()

    def part() -> Utterance:
        start, end = (*times, None, None)[:2]
        return replace(whole, text="\n".join(texts), start=start, end=end, speaker=speaker)

    for line in lines:
        unnamed = speaker != whole.speaker and line.dash and (subtitles or line.whole.lstrip().startswith(">>"))
        if line.name or line.times or unnamed:
            if said := any(text.strip() for text in texts):
                yield part()
            texts, times = [], line.times or (() if said else times)
            speaker = line.name or (whole.speaker if unnamed else speaker)
        done = 0
        for stamp in _STAMP_WITHIN.finditer(line.text) if ":" in line.text else ():
            texts.append(line.text[done : stamp.start()])
            if any(text.strip() for text in texts):
                yield part()
            texts, times, done = [], tuple(map(_seconds, stamp.captures("time"))), stamp.end()
        texts.append(line.text[done:])
    yield part()


def _timed_by_stamps(parts: Sequence[Utterance]) -> list[Utterance]:
    """A stamp also ends the part before it. Stamps that cannot be the recording's are no help, and are dropped."""
    stamped = [at for at, part in enumerate(parts) if part.start is not None]
    times = [part.start for part in parts if part.start is not None]
    if len(times) > 1:
        words = sum(len(part.text.split()) for part in parts[stamped[0] : stamped[-1]])
        if (times[0] != times[-1] and not _rise(times)) or words > WORDS_A_SECOND[1] * (times[-1] - times[0] + 1):
            return [replace(part, start=None, end=None) for part in parts]
    timed = []
    for part, after in zip(parts, [*parts[1:], None], strict=False):
        end = after.start if part.end is None and after else part.end
        timed.append(replace(part, end=None if part.start is None or end is None or end <= part.start else end))
    return timed


def _sharing(parts: Sequence[Utterance], whole: Utterance) -> Iterator[Utterance]:
    """The turns within one cue follow each other, so each gets a share of its time."""
    parts = [part for part in parts if part.text.strip()]
    if len(parts) < 2 or whole.start is None or whole.end is None:
        yield from (replace(part, start=whole.start, end=whole.end) for part in parts)
        return
    pace, start = (whole.end - whole.start) / sum(len(part.text) for part in parts), whole.start
    for part in parts:
        end = round(start + pace * len(part.text), 3)
        yield replace(part, start=start, end=end)
        start = end
