// A cost on a scale that is linear near zero and logarithmic above, ending in "off" (null).
// The number beside it follows the thumb here, without waiting for the server.

const STEPS = 200
const OFF = STEPS + 10
const THUMB = 16

export function render({model}) {
  const box = Object.assign(document.createElement("div"), {className: "slider"})
  box.innerHTML = `<span class="head"><span class="name"></span><output></output></span>
    <input type="range" min="0" max="${OFF}"><span class="marks"></span>`
  const [name, output, input, marks] = [".name", "output", "input", ".marks"].map((s) => box.querySelector(s))

  const positionOf = (cost) => (cost === null ? OFF : Math.min(1, Math.log1p(cost) / Math.log1p(model.highest)) * STEPS)
  const costAt = (position) =>
    position > STEPS ? null : Number(Math.expm1((position / STEPS) * Math.log1p(model.highest)).toPrecision(3))
  const inWords = (cost) => (cost === null ? "off" : String(Number(cost.toPrecision(4))))

  function showCost() {
    if (costAt(input.valueAsNumber) !== model.cost) input.value = positionOf(model.cost)
    output.textContent = inWords(model.cost)
    input.setAttribute("aria-valuetext", output.textContent)
  }

  function showMarks() {
    marks.replaceChildren(...model.marks.map(([cost, title]) => {
      const mark = Object.assign(document.createElement("button"), {title, tabIndex: -1})
      mark.style.left = `${(100 * positionOf(cost)) / OFF}%`
      mark.onclick = () => (model.cost = cost)
      return mark
    }))
  }

  function showName() {
    name.textContent = model.label
    input.setAttribute("aria-label", model.label)
    box.title = model.help
    input.disabled = model.disabled
  }

  input.oninput = () => (model.cost = costAt(input.valueAsNumber))
  // Chromium ends a native drag whenever Bokeh lays the page out again, so the mouse is followed here.
  input.onmousedown = (down) => {
    if (down.button !== 0) return
    down.preventDefault()
    input.focus()
    const {left, width} = input.getBoundingClientRect()
    const drag = new AbortController()
    const follow = ({clientX}) => {
      input.value = (OFF * (clientX - left - THUMB / 2)) / (width - THUMB)
      input.dispatchEvent(new Event("input", {composed: true}))
    }
    window.addEventListener("mousemove", follow, {signal: drag.signal})
    window.addEventListener("mouseup", () => drag.abort(), {signal: drag.signal})
    follow(down)
  }
  // Every step past the highest cost is "off", so one key press must cross them all.
  input.onkeydown = ({key}) => {
    if (model.cost === null && (key === "ArrowLeft" || key === "ArrowDown")) input.value = STEPS + 1
  }
  model.on(["cost", "highest"], showCost)
  model.on(["marks", "highest"], showMarks)
  model.on(["label", "help", "disabled"], showName)
  showCost()
  showMarks()
  showName()
  return box
}
