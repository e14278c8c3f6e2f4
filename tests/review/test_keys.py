import re
from collections import Counter
from pathlib import Path

from alignscope_explorer.review.commands import COMMANDS
from alignscope_explorer.review.keys import KEYS, key_table
from alignscope_explorer.review.widget import BROWSER


def test_no_key_has_two_meanings():
    assert max(Counter(chord for key in key_table() for chord in key["chords"]).values()) == 1


def test_every_key_runs_a_command_on_the_server_or_in_the_browser():
    local = set(re.findall(r"^    (\w+): \(\)", (BROWSER / "actions.js").read_text(), re.MULTILINE))
    assert {key["command"] for key in key_table()} - set(COMMANDS) - local == {"help", "escape"}


def manual_tables():
    def table(group, keys):
        rows = (f"| {' or '.join(f'`{name}`' for name in key.shown)} | {key.help} |\n" for key in keys)
        return f"| {group} | |\n|---|---|\n{''.join(rows)}"

    return "\n".join(table(*group) for group in KEYS.items())


def test_the_manual_has_the_table_of_keys():
    manual = (Path(__file__).parents[2] / "docs" / "reviewing.md").read_text("utf-8")
    assert manual_tables() in manual, f"The keys in the manual should read:\n\n{manual_tables()}"
