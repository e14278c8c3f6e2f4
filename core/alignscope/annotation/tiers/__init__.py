"""An annotation as a flat list of tiers, as Praat and ELAN hold it, and back.

| tier | kind | holds |
|---|---|---|
| words | interval | the words that have a length |
| phones | interval | their phones |
| tokens | interval | their tokens |
| status | interval | `estimated` or `manual`, over such a word |
| notes | interval | a word's flag and note |
| unspoken | point | words that were not said, where they stand in the transcript |
| instants | point | words with a time and no length, which an interval tier cannot hold |
| untranscribed | interval | speech that the transcript does not cover |

Each speaker has `NAME - words` and `NAME - phones`. The rest are companions: they come last, and only if they have
content. On reading, a tier is taken for one of these only if it fits the words; otherwise it is someone else's, and
is carried through as it is.
"""

from alignscope.annotation.tiers.naming import KEPT, choose_tier, doubt_about_tier, speaker_of
from alignscope.annotation.tiers.reading import check_span, from_tiers
from alignscope.annotation.tiers.writing import own_tiers, to_tiers

__all__ = ["KEPT", "check_span", "choose_tier", "doubt_about_tier", "from_tiers", "own_tiers", "speaker_of", "to_tiers"]
