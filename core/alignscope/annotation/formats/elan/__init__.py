"""ELAN's .eaf.

Times are whole milliseconds. ELAN has no points, so a point is an annotation of 1 ms on a tier of a type of its own.
A dependent tier stays dependent for as long as its annotations fit its parent's; after that it keeps its times and
stands alone. All else travels in `Annotation.metadata` as the XML that it was. That is why this is not left to pympi,
which drops what it does not know: links to vocabularies, properties with no name, links between annotations.
"""

from alignscope.annotation.formats.elan.header import located
from alignscope.annotation.formats.elan.reading import loads
from alignscope.annotation.formats.elan.writing import dumps

__all__ = ["dumps", "loads", "located"]
