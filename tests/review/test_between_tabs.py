"""Explore and Review over one state: what crosses between them, and what a new page finds."""

import math

import pytest

from alignscope.annotation.review import STORE_NAME, Store
from alignscope.errors import AlignscopeError
from alignscope.speech import Settings, examples
from alignscope_explorer.state import address, loading
from alignscope_explorer.state.state import State
from alignscope_explorer.state.workspace import SPEECH_EXAMPLE, Workspace

TEXT = examples.TRANSCRIPT.read_text()


def page(path=None, query="", **settings):
    state = State(workspace=Workspace(path, Settings(**settings)))
    address.restore(state, query)
    return state


def uploaded(workspace, *paths):
    for path in paths:
        workspace.drop(path.name, path.read_bytes())
    return workspace.keep(workspace.dropped())


@pytest.fixture(params=["corpus", "file", "upload", "example"])
def new_page(request, folder):
    """Opens one and the same recording on a new page."""
    path = {"corpus": folder, "file": folder / "once.wav"}.get(request.param)
    name = SPEECH_EXAMPLE if request.param == "example" else "once"
    if request.param == "upload":
        name = uploaded(Workspace(), folder / "once.wav", folder / "once.txt")
    return lambda query=f"recording={name}": page(path, query)


def test_the_trellis_gets_the_reviews_text_and_pins_and_keeps_its_costs(new_page, visit):
    state = new_page()
    state.param.update(word_cost=5.0, skip_cost=9.0, view="review")
    visitor = visit(None, state)
    visitor.find("story")
    visitor.do("rename", text="tale")
    visitor.do("select", edge="start")
    assert visitor.do("nudge", seconds=0.005)["saved"] == ["good", "Saved"]
    visitor.do("explain")
    assert (state.view, state.recording.words[state.word]) == ("explore", "tale")
    assert (state.word_cost, state.skip_cost) == (5, 9)
    assert round(visitor.word("tale").start / 0.02) in [pin.start for pin in state.recording.pins]
    state.select_word(state.recording.words.index("ships"))
    state.view = "review"
    visitor.do("refresh")
    assert visitor.selected == "ships"
    assert visit(None, state).scene["list"]["current"] is None, "the worst word is marked, but is not in hand"
    assert new_page().recording.pins == state.recording.pins
    assert not (examples.AUDIO.parent / STORE_NAME).exists()


def test_typed_text_is_an_edit_that_is_shown_and_can_be_undone(new_page, visit, folder):
    state = new_page()
    visitor = visit(None, state)
    span = visitor.find("story").span
    visitor.do("accept", in_time=True)
    before = visitor.view.annotation
    typed = TEXT.replace("little ", "").replace("ships", "boats").replace("This", "Now this")
    loading.retype(state.workspace, state.chosen, typed, lambda _: None)
    visitor.do("refresh")
    assert (visitor.view.annotation.text.split(), visitor.word("story").span) == (typed.split(), span)
    again = new_page().recording
    assert again.words == tuple(typed.split()) and again.can_undo_text and "1 deleted" in again.note
    assert (folder / "once.txt").read_text().split() == TEXT.split()
    visitor.do("undo")
    assert visitor.view.annotation == before


def test_a_text_that_cannot_fit_leaves_the_review_alone(folder):
    state = page(folder, "recording=once")
    with pytest.raises(AlignscopeError):
        loading.retype(state.workspace, "once", "語 " * 50, lambda _: None)
    assert Store(folder).progress() == {}


def test_audio_without_a_transcript_takes_typed_text(folder):
    (folder / "once.txt").unlink()
    loading.retype(Workspace(folder), "once", TEXT, lambda _: None)
    assert page(folder, "recording=once").recording.words == tuple(TEXT.split())


def test_uploaded_emissions_are_still_open_after_a_visit_to_review(visit):
    state = page()
    visitor = visit(None, state)
    state.go(name := uploaded(state.workspace, examples.EMISSIONS), {"skip_cost": 2.0})
    state.view = "review"
    assert "no sound" in visitor.do("refresh")["empty"]
    state.view = "explore"
    assert (state.recording.name, state.skip_cost) == (name, 2)


def test_the_address_brings_a_new_page_to_the_same_place_in_both_tabs(new_page, visit):
    state = new_page()
    state.param.update(topology="chain", skip_cost=2.5, wildcard_cost=math.inf, own_costs={("word", 3): 1.5}, dark=True)
    state.param.update(viewport=(1.0, 2.5), layer="forward")
    state.select_cell(75)
    names = ["chosen", "dark", *address.OPTIONS, *address.PLACE]
    again = new_page(address.query_of(state))
    assert [getattr(again, name) for name in names] == [getattr(state, name) for name in names]

    state.view = "review"
    visitor = visit(None, state)
    visitor.find("ships")
    visitor.do("select", edge="end")
    other = visit(None, again := new_page(address.query_of(state)))
    assert (again.view, other.scene["cursor"]) == ("review", visitor.scene["cursor"])
    assert again.review_place.view == pytest.approx(state.review_place.view, abs=1e-4)
    assert address.query_of(again) == address.query_of(state)
    again.view = "explore"
    assert again.settings == state.settings


@pytest.mark.parametrize(
    "damage", ["word=9999&token=-1", "cell=1,99999", "viewport=5,nan", "skip_cost=-1", "own_costs=word:999:1", "view=x"]
)
def test_what_a_link_gets_wrong_is_as_on_a_new_page(damage):
    state = page(query=f"recording={SPEECH_EXAMPLE}&{damage}")
    assert (address.query_of(state), state.error) == (f"view=explore&recording={SPEECH_EXAMPLE}", "")


def test_a_review_keeps_its_settings_and_says_so_until_it_is_aligned_again(visitor, folder, visit):
    span = visitor.find("story").span
    visitor.do("accept", in_time=True)
    other = visit(None, page(folder, "view=review&recording=once", model="no/such-model"))
    assert "--model facebook/wav2vec2-base-960h" in other.scene["warnings"][0][1]
    assert other.view._session.desk.aligner().emissions.model == "facebook/wav2vec2-base-960h"

    other = visit(None, page(folder, "view=review&recording=once", verbatim=True))
    assert "no --verbatim" in other.scene["warnings"][0][1] and not other.word("old").span
    other.do("align_again")
    other.settle()
    assert other.scene["warnings"] == []
    assert other.word("old").span and other.word("story").span == span
    assert "with --verbatim" in visitor.do("refresh")["warnings"][0][1]


def test_an_open_review_goes_on_under_its_new_name(visitor, folder):
    visitor.do("accept")
    for old, new in ("twice", "thrice"), ("once", "twice"):
        for suffix in ".wav", ".txt":
            (folder / (old + suffix)).rename(folder / (new + suffix))
    scene = visitor.do("refresh")
    assert (scene["title"], scene["progress"][:4], visitor.state.chosen) == ("twice", "1 of", "twice")
    assert {name: file.reviewed for name, file in Store(folder).progress().items()} == {"twice": 1, "thrice": 0}
