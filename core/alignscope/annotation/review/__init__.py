"""Reviewing word times: the document, its edits, and the SQLite store that never loses one.

review = Store(corpus).review("talk", align, audio=audio, text=transcript, author="me")
review.edit(edits.move_boundary, word_id, "end", 1.234)  # returns once it is on disk
"""

from alignscope.annotation.review import edits
from alignscope.annotation.review.comparison import Alternative, Disagreement, disagreements
from alignscope.annotation.review.document import DOUBTFUL, Document, Edge, Entry
from alignscope.annotation.review.draft import Realign, Window
from alignscope.annotation.review.export import export_corpus, export_review
from alignscope.annotation.review.report import Report
from alignscope.annotation.review.review import Change, ConflictError, Review, StaleError
from alignscope.annotation.review.store.database import STORE_NAME, DiskFullError, ReadOnlyError, StoreError
from alignscope.annotation.review.store.renaming import Files
from alignscope.annotation.review.store.store import Hit, ReviewProgress, Store

__all__ = [
    "DOUBTFUL",
    "STORE_NAME",
    "Alternative",
    "Change",
    "ConflictError",
    "Disagreement",
    "DiskFullError",
    "Document",
    "Edge",
    "Entry",
    "Files",
    "Hit",
    "ReadOnlyError",
    "Realign",
    "Report",
    "Review",
    "ReviewProgress",
    "StaleError",
    "Store",
    "StoreError",
    "Window",
    "disagreements",
    "edits",
    "export_corpus",
    "export_review",
]
