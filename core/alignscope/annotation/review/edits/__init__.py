"""What a person can do to a review. Pass one of these to `Review.edit`, followed by its arguments.

Each changes a draft and returns the words by which the history names it.
"""

from alignscope.annotation.review.edits.phones import move_phone_boundary, relabel_phone, set_phones
from alignscope.annotation.review.edits.restoring import discard, dismiss_notice, restore
from alignscope.annotation.review.edits.speakers import give_to
from alignscope.annotation.review.edits.text import adopt, change_text, delete, flag, insert, insert_before, mark_spoken
from alignscope.annotation.review.edits.times import (
    accept,
    mark_unspoken,
    move_boundary,
    place,
    release,
    take_alternative,
)
from alignscope.annotation.review.retyping import retype

__all__ = [
    "accept",
    "adopt",
    "change_text",
    "delete",
    "discard",
    "dismiss_notice",
    "flag",
    "give_to",
    "insert",
    "insert_before",
    "mark_spoken",
    "mark_unspoken",
    "move_boundary",
    "move_phone_boundary",
    "place",
    "relabel_phone",
    "release",
    "restore",
    "retype",
    "set_phones",
    "take_alternative",
]
