// Bokeh's own legend is rebuilt at each change of data, which would double the cost of a repaint.

export function render({model}) {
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
