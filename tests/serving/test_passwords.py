import os
import time

import pytest

from alignscope.errors import InputError
from alignscope_explorer.server import logins
from alignscope_explorer.server.passwords import PasswordFile, SharedPassword, passwords_from
from alignscope_explorer.state.uploads import data_folder
from serving.sites import write_people


@pytest.fixture
def people(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_people(tmp_path / "people.json", ann="one", bob="two")


def slips(text):
    """With one character dropped, doubled, replaced or swapped with the next."""
    for at, character in enumerate(text):
        before, after = text[:at], text[at + 1 :]
        yield from (before + typed + after for typed in ("", character * 2, "x", " ", ","))
        yield before + after[:1] + character + after[1:]


def test_no_slip_in_a_path_becomes_the_shared_password(people):
    assert passwords_from("people.json", None, None) == passwords_from(None, people, None) == PasswordFile(people, None)
    for slip in {*slips("people.json"), "people.json ", "/etc/people", "~people", "C:\\people"} - {"people.json"}:
        with pytest.raises(InputError, match="no such file"):
            passwords_from(slip, None, None)
    with pytest.raises(InputError, match="cannot be read"):
        passwords_from(None, "people", None)


@pytest.mark.parametrize("phrase", ["a long phrase", "hunter2", "One short sentence.", "x" * 500])
def test_a_phrase_is_shared(phrase):
    assert passwords_from(phrase, None, None) == SharedPassword(phrase)


def test_what_could_be_either_is_refused(people):
    people.rename("people")
    with pytest.raises(InputError, match="use --password-file"):
        passwords_from("people", None, None)
    with pytest.raises(InputError, match="not both"):
        passwords_from("phrase", "people", None)


@pytest.mark.parametrize(
    "content", [b"", b'{"ann": "one",}', b'["ann"]', b'"one"', b'{"ann": 1}', b'{"a": ""}', b"\xff"]
)
def test_a_broken_file_is_refused(people, content):
    people.write_bytes(content)
    with pytest.raises(InputError, match=r"people\.json"):
        passwords_from("people.json", None, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_editors_save_it(people, encoding):
    people.write_text('{"Zoe\u0308 ": "één"}\r\n', encoding=encoding)
    assert logins.log_in(passwords_from(None, people, None), "Zoë", "één").name == "Zoë"


def test_a_file_in_the_folder_served_is_refused_also_through_a_link(people, tmp_path_factory):
    (link := tmp_path_factory.mktemp("elsewhere") / "link.json").symlink_to(people)
    for path in people, link:
        with pytest.raises(InputError, match="lies in the folder served"):
            passwords_from(None, path, people.parent)


def test_a_login_ends_with_a_logout_a_new_password_or_old_age(people):
    passwords = PasswordFile(people, None)
    assert not any(logins.log_in(passwords, *given) for given in [("ann", "two"), ("cy", "one"), ("", "")])
    first, second, bob = (logins.log_in(passwords, *given) for given in [("ann", "one")] * 2 + [("bob", "two")])
    assert logins.login_of(passwords, first.cookie) == first
    assert logins.login_of(passwords, first.cookie.replace("ann", "bob")) is None
    logins.log_out(first.cookie)
    write_people(people, ann="one", bob="new")
    assert [login.holds() for login in (first, second, bob)] == [False, True, False]
    for path in (data_folder() / "logins").iterdir():
        os.utime(path, (0, time.time() - logins.LOGIN_DAYS * 86_400 - 60))
    assert not second.holds()


def test_logins_work_where_nothing_can_be_stored(people, monkeypatch):
    monkeypatch.setenv("ALIGNSCOPE_DATA", str(people / "under a file"))
    login = logins.log_in(SharedPassword("phrase"), "ann", "phrase")
    assert login.holds() and logins.is_known(login.cookie)
    logins.log_out(login.cookie)
    assert not login.holds()
