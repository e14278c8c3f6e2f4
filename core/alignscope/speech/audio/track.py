"""What a file says of one of its audio tracks."""

from typing import NamedTuple


class Track(NamedTuple):
    rate: int  # 0 if it cannot be decoded
    channels: int
    label: str = ""  # its language and title
    is_default: bool = False
