// The name, the tabs, whatever the visit adds, and the switch between light and dark.

import { h } from "ui/element.js"

const HALF_DISC = `<svg viewBox="0 0 20 20" width="20" height="20" fill="currentColor" aria-hidden="true">
  <circle cx="10" cy="10" r="8" fill="none" stroke="currentColor" stroke-width="2"/><path d="M10 2a8 8 0 0 1 0 16z"/></svg>`

export function render({ model }) {
  const tabs = model.views.map((view) =>
    h("button", { role: "tab", onclick: () => (model.value = view) }, view[0].toUpperCase() + view.slice(1)),
  )
  const onkeydown = ({ key, target }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key]
    if (step) tabs.at((tabs.indexOf(target) + step) % tabs.length).focus()
  }
  const showFront = () => {
    for (const [index, tab] of tabs.entries()) tab.ariaSelected = model.views[index] === model.value
  }
  const showTheme = () => (document.documentElement.dataset.theme = model.dark ? "dark" : "light")
  model.on("value", showFront)
  model.on("dark", showTheme)
  showFront()
  showTheme()
  return h(
    "header",
    {},
    h("span.title", {}, "alignscope"),
    h("nav", { role: "tablist", onkeydown }, tabs),
    h("div.extras", {}, model.get_child("extras")),
    h("button.theme", { title: "Toggle theme", innerHTML: HALF_DISC, onclick: () => (model.dark = !model.dark) }),
  )
}
