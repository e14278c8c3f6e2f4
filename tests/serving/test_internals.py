"""Each private name of Panel that ui/internals.py uses still does its work. test_access.py covers the server's."""

import re
from pathlib import Path
from types import SimpleNamespace

import panel as pn
import panel_material_ui as pmui
import pytest
from bokeh.core.json_encoder import serialize_json
from bokeh.document import Document
from panel.custom import JSComponent
from panel.models.esm import DataEvent

import alignscope_explorer
from alignscope_explorer.ui import bundles
from alignscope_explorer.ui.components import CostSlider
from alignscope_explorer.ui.internals import (
    Markup,
    Messenger,
    UnheldDocument,
    attach,
    detach,
    patch_of,
)


class Echo(Messenger):
    _esm = "export function render() {}"

    def receive(self, message):
        self.send(message * 2)


@pytest.fixture
def busy():
    """Every value that the server's busy flag takes."""
    values = []
    watcher = pn.state.param.watch(lambda event: values.append(event.new), "busy")
    yield values
    pn.state.param.unwatch(watcher)


def shown(component):
    document = Document()
    document.add_root(model := component.get_root(document))
    return document, model


def test_a_message_goes_there_and_back_without_the_busy_flag(busy):
    document, model = shown(Echo())
    sent = []
    document.on_change(lambda event: sent.append(event.msg_data.data))
    document.callbacks.trigger_event(DataEvent(model, data="ab"))
    assert (sent, busy) == (["abab"], [])


def test_a_dragged_value_raises_no_busy_flag(busy):
    _, model = shown(slider := CostSlider())
    model.data.cost = 3
    assert (slider.value, busy) == (3, [])
    model.data.highest = 5
    assert True in busy


def test_a_dragged_value_is_not_held_back(monkeypatch):
    waits = []
    monkeypatch.setattr(Document, "add_timeout_callback", lambda _, callback, delay: waits.append(delay))
    monkeypatch.setattr(type(pn.state), "execute", lambda *_, **__: waits.append(0))
    for name in "cost", "highest":
        document, model = shown(CostSlider())
        with monkeypatch.context() as patch:
            patch.setattr(Document, "session_context", SimpleNamespace())
            setattr(model.data, name, 3)
        pn.state._change_callbacks.pop(document, None)
    assert waits[0] == 0 < waits[1]


def test_markup_sends_only_its_text():
    document, model = shown(markup := Markup("before"))
    changed = []
    document.on_change(lambda event: changed.append(event.attr))
    markup.object = "<b>after</b>"
    assert changed == ["text"]
    assert model.text == shown(pn.pane.HTML("<b>after</b>"))[1].text
    assert callable(pn.pane.HTML._update)


def test_no_other_module_reaches_into_panel():
    names = [name for name in dir(JSComponent) if re.match("_(handle|send|process|priority|busy|server|comm)_", name)]
    private = re.compile(rf"\b({'|'.join([*names, '_transform_object', '_tornado', '_request', 'edit_readonly'])})\b")
    sources = Path(alignscope_explorer.__file__).parent.rglob("*.py")
    assert {path.name for path in sources if private.search(path.read_text("utf-8"))} == {"internals.py"}


def test_a_document_without_a_server_reports_changes_as_patches_and_names_only_installed_files():
    column = pmui.Column(slider := CostSlider(), pmui.Button(), Markup("text"))
    document, changes = UnheldDocument(), []
    attach(column, document)
    text = serialize_json(document.to_json())
    assert len(text) < 1_000_000
    assert set(re.findall(r'"(https://cdn[^"]*[^/"])"', text)) == set(bundles.named_in(text)) != set()
    document.on_change(lambda change: changes.append(change))
    slider.value = 3
    assert [(event["attr"], event["new"]) for event in patch_of(document, changes).content["events"]] == [("cost", 3)]
    detach(column, document)
    slider.value = 4
    assert not document.roots
    assert not [change for change in changes if getattr(change, "new", None) == 4]


def test_a_users_text_cannot_name_a_file_outside_the_libraries():
    address = bundles.LIBRARIES["scripts"][-1]
    assert bundles.named_in(f'"{address}"')
    assert not bundles.named_in(f'"{address.replace("panel.min", "../dist/panel.min")}"')
