// Bokeh's own legend is rebuilt at each change of data, which would double the cost of a repaint.

export function render({model, view}) {
  // Under Panel 1.12, plots keep their old width when their container changes and the window does not.
  new ResizeObserver(() => view.el.offsetWidth && view.parent.compute_layout()).observe(view.el)
  const legend = Object.assign(document.createElement("div"), {className: "legend"})
  for (const [name, shape, colour] of model.entries) {
    const button = legend.appendChild(document.createElement("button"))
    const sample = Object.assign(document.createElement("span"), {className: shape})
    sample.style.color = colour
    button.append(sample, name)
    button.ariaPressed = !model.hidden.includes(name)
    button.onclick = () => {
      const hide = !model.hidden.includes(name)
      model.hidden = hide ? [...model.hidden, name] : model.hidden.filter((other) => other !== name)
      button.ariaPressed = !hide
    }
  }
  return legend
}
