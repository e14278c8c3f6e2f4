// The buttons above the pictures. Every press goes to the server, as a key does, which may answer with an order.

import { Playback } from "exploring/playback.js"
import { savePicture } from "exploring/saving.js"
import { h } from "ui/element.js"

/** The Bokeh view of the picture with this name, under `view`. */
function plotIn(view, name) {
  if (view.model.name === name) return view
  for (const child of view.children_views().filter(Boolean)) {
    const found = plotIn(child, name)
    if (found) return found
  }
}

export function render({ model, view }) {
  const buttons = new Map()
  const button = ([command, label, title]) => {
    const onclick = () => model.send_msg({ kind: "press", command })
    buttons.set(command, h("button", { title, onclick }, label))
    return buttons.get(command)
  }
  const remark = h("div.remark", { role: "status" })
  const rows = model.keys.map(([keys, does]) =>
    h("tr", {}, h("td", {}, ...keys.map((key) => h("kbd", {}, key))), h("td", {}, does)),
  )
  const keys = h("div.keys", { popover: "auto" }, h("table", {}, ...rows))
  const groups = model.groups.map((group) => h("div.group", {}, ...group.map(button)))
  const bar = h("div.bar", { role: "toolbar" }, ...groups, remark, keys)

  const plots = () => ["emissions", "words", "trellis"].map((name) => plotIn(view.parent, name))
  const playback = new Playback(model, bar, plots, {
    onChange: (playing) => (buttons.get(" ").ariaPressed = playing),
    onError: (error) => (remark.textContent = error.message),
  })
  const orders = {
    play: (order) => playback.play(order),
    stop: () => playback.stop(),
    save: ({ name, paper }) => savePicture(plots(), name, paper),
    list: () => keys.togglePopover(),
  }
  const showPressed = () => {
    for (const [command, on] of Object.entries(model.pressed)) buttons.get(command).ariaPressed = on
  }
  const showRemark = () => (remark.textContent = model.remark)
  model.on("msg:custom", (message) => orders[message.order]?.(message))
  model.on("pressed", showPressed)
  model.on("remark", showRemark)
  model.on("remove", () => playback.close())
  showPressed()
  showRemark()
  return bar
}
