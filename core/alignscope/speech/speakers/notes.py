"""Where text and speech disagree, in a few words."""

from collections import Counter

from alignscope.annotation.model import Annotation

_SHOWN_WORDS = 8
_SHOWN_SPEAKERS = 4


def mismatches(annotation: Annotation) -> list[str]:
    notes = []
    if unspoken := [word for word in annotation.words if word.status == "unspoken"]:
        shown = " ".join(word.text for word in unspoken[:_SHOWN_WORDS]) + " …" * (len(unspoken) > _SHOWN_WORDS)
        notes.append(f"Not spoken: {len(unspoken):,} of {len(annotation.words):,} words ({shown}).")
        if len(said := Counter(word.speaker for word in annotation.words)) > 1:
            worst = Counter(word.speaker for word in unspoken).most_common()
            shares = [f"{name or 'unnamed'} {count:,} of {said[name]:,}" for name, count in worst[:_SHOWN_SPEAKERS]]
            notes[-1] += f" By speaker: {', '.join(shares)}{', and others' * (len(worst) > _SHOWN_SPEAKERS)}."
    if stretches := annotation.untranscribed:
        seconds = sum(stretch.end - stretch.start for stretch in stretches)
        notes.append(f"Not in the transcript: {seconds:,.1f} s of speech, first at {stretches[0].start:.1f} s.")
    return notes
