"""The Explore and Review tabs, as a test takes hold of them."""

import numpy as np
from benchmarks.explorer import PICTURE
from playwright.sync_api import expect

from alignscope.annotation.review import Store

CHOICES = "[role=menuitem], [role=option]"  # a select's, in older and in newer panel-material-ui
NAMED = "Bokeh.documents[0].get_model_by_name"


class Explorer:
    def __init__(self, page):
        self.page, self.error = page, page.locator(".error")
        page.wait_for_function(PICTURE, timeout=300_000)
        page.wait_for_function("Bokeh.documents[0].is_idle")
        # The controls follow the pictures, and the sliders are in their places once the widgets above them are drawn.
        expect(page.get_by_role("slider").first).to_be_attached(timeout=120_000)
        expect(self.button("Transcript…")).to_be_attached()
        expect(page.get_by_role("combobox", name="Tie rule")).to_be_attached()

    def data(self, source, column):
        return self.page.evaluate(f"([name, column]) => [...{NAMED}(name).data[column]]", [source, column])

    def until(self, source, column, condition):
        self.page.wait_for_function(f"((values) => {condition})([...{NAMED}('{source}').data['{column}']])")

    def until_summary(self, pattern):
        self.page.wait_for_function(f"(pattern) => new RegExp(pattern).test({NAMED}('summary').text)", arg=pattern)

    def point(self, plot, x, y):
        """Where a point of a picture is on the screen."""
        script = f"""([name, x, y]) => {{
          const view = Bokeh.index.find_one({NAMED}(name)), box = view.el.getBoundingClientRect()
          return [box.left + view.frame.x_scale.compute(x), box.top + view.frame.y_scale.compute(y)]
        }}"""
        return self.page.evaluate(script, [plot, x, y])

    def click_word(self, text):
        word = self.data("word boxes", "word").index(text)
        middle = (self.data("word boxes", "left")[word] + self.data("word boxes", "right")[word]) / 2
        self.page.mouse.click(*self.point("words", middle, 0))

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press_on(self, label):
        """Take hold of a slider at its "off" end. Returns a function that drags it to a fraction of its length."""
        (slider := self.page.get_by_role("slider", name=label)).hover()  # waits until it lies still
        box = slider.bounding_box()

        def drag(fraction):
            self.page.mouse.move(box["x"] + 8 + fraction * (box["width"] - 16), box["y"] + box["height"] / 2, steps=6)

        drag(1)
        self.page.mouse.down()
        return drag

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).click()
        self.page.locator(CHOICES).get_by_text(option, exact=True).click()
        expect(self.page.locator(CHOICES)).to_have_count(0)

    def drop(self, **files):
        payload = [
            {"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()
        ]
        self.page.locator("input[type=file]").first.set_input_files(payload)

    def row(self, text):
        return self.page.get_by_role("row").filter(has_text=text)


class Bench:
    def __init__(self, page, folder):
        self.page, self.folder, self.root = page, folder, page.locator(".workbench")
        self.selected, self.saved, self.alert = (self.root.locator(s) for s in (".word", ".saved", "[role=alert]"))
        expect(self.selected).to_be_visible(timeout=200_000)
        expect(self.root).to_be_focused()

    def press(self, *keys):
        """All at once, without waiting for any answer. A key in quotes is text."""
        for key in keys:
            self.page.keyboard.type(key[1:-1]) if key.startswith("'") else self.page.keyboard.press(key)

    def do(self, *keys):
        self.press(*keys)
        expect(self.root).to_have_attribute("aria-busy", "false")

    def find(self, text):
        self.do("/", f"'{text}'", "Enter")

    @property
    def entries(self):
        return Store(self.folder).open("talk").document.entries

    def stored(self, text):
        return next(entry.word for entry in self.entries if entry.word.text == text)

    def point(self, time, lane="spectrogram"):
        self.root.evaluate("() => new Promise(requestAnimationFrame)")
        script = "({ bench: { editor } }, [time, lane]) => [editor.x(time), editor.lanes[lane].top + 10]"
        (x, y), box = self.root.evaluate(script, [time, lane]), self.root.locator(".lanes").bounding_box()
        return box["x"] + x, box["y"] + y

    def drag(self, start, end):
        self.page.mouse.move(*self.point(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(end), steps=5)
        self.page.mouse.up()
        self.do()

    def hear(self, *keys):
        self.root.evaluate("(root) => (root.heard = [])")
        self.do(*keys)
        self.page.wait_for_function("(root) => root.heard.length", arg=self.root.element_handle())
        return np.array(self.root.evaluate("(root) => root.heard[0]"), np.float32)
