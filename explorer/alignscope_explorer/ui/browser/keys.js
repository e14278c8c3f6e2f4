// Bokeh reports no keys. This passes on those the view uses, unless the user is typing or the view is hidden.

export function render({model, el, view}) {
  function onKey(event) {
    if (!model.keys.includes(event.key) || event.ctrlKey || event.metaKey || event.altKey) return
    if ((document.documentElement.dataset.connection ?? "open") !== "open") return
    const path = event.composedPath()
    if (!view.parent.el.checkVisibility()) return
    if (path[0].matches?.("textarea, select, [contenteditable], input:not([type=range], [type=checkbox])")) return
    if (path.some((node) => node.role === "dialog" || node.role === "listbox" || node.role === "menuitem")) return
    if (event.key.startsWith("Arrow") && path[0].matches?.("input, [role=tab], [role=combobox]")) return
    event.preventDefault()
    event.stopPropagation()
    model.send_msg(event.key)
  }

  el.style.display = "none"
  window.addEventListener("keydown", onKey, true)
  model.on("remove", () => window.removeEventListener("keydown", onKey, true))
}
