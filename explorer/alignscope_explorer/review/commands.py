"""All that a browser may ask of its session, by the names that keys.py and the mouse use."""

from collections.abc import Callable

from alignscope_explorer.review import corrections, menus, navigation, phones
from alignscope_explorer.review.session import Session

_FUNCTIONS: list[Callable[..., None]] = [
    Session.refresh,
    navigation.select,
    navigation.other_edge,
    navigation.step,
    navigation.step_list,
    navigation.row,
    navigation.show_list,
    navigation.sort_files,
    navigation.search,
    navigation.compare,
    navigation.accept,
    navigation.accept_window,
    navigation.choose,
    navigation.dismiss,
    navigation.explain,
    corrections.move,
    corrections.nudge,
    corrections.open_pause,
    corrections.move_to_mark,
    corrections.snap,
    corrections.rename,
    corrections.insert,
    corrections.adopt,
    corrections.give,
    corrections.delete,
    corrections.unspoken,
    corrections.release,
    corrections.flag,
    corrections.unflag,
    corrections.take_theirs,
    corrections.align_again,
    corrections.undo,
    corrections.redo,
    phones.take_phones,
    phones.step_row,
    phones.pronounce,
    phones.pronunciations,
    menus.alternatives,
    menus.export,
    menus.set_aside,
]
COMMANDS = {function.__name__: function for function in _FUNCTIONS}
