// Draws what Python computed, and keeps the player's clock. Labels are set as text, never as markup.

const SVG = "http://www.w3.org/2000/svg"
const MARGIN = 64
const STEP_MS = 1100

function add(parent, tag, attributes = {}, text = "") {
  const element = tag === "svg" || parent.namespaceURI === SVG ? document.createElementNS(SVG, tag) : document.createElement(tag)
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
  element.textContent = text
  return parent.appendChild(element)
}

export function render({model}) {
  const board = Object.assign(document.createElement("div"), {className: "board"})
  add(add(board, "h3", {}, "Scores "), "span", {}, "for each label in each frame. ∅ is the blank: no token sounds. Type over a score, or press ↑ ↓ in it.")
  const matrix = add(board, "div", {class: "matrix"})
  const about = add(add(board, "h3", {}, "Trellis "), "span")
  const drawing = add(board, "div", {class: "drawing"})
  const legend = add(board, "div", {class: "legend"})
  const player = add(board, "div", {class: "player"})
  const play = add(player, "button", {class: "play"}, "Play")
  const back = add(player, "button", {"aria-label": "Previous frame"}, "‹")
  const forward = add(player, "button", {"aria-label": "Next frame"}, "›")
  const slider = add(player, "input", {type: "range", min: 0, "aria-label": "Frames filled in"})
  const position = add(player, "output")
  const share = add(player, "button", {}, "Copy link")

  // The two scroll together, so that a frame's scores stay above its cells.
  matrix.onscroll = () => (drawing.scrollLeft = matrix.scrollLeft)
  drawing.onscroll = () => (matrix.scrollLeft = drawing.scrollLeft)

  const frames = () => model.matrix.scores?.length ?? 0
  const traced = () => model.shown > frames()
  const boxWidth = (text) => Math.max(34, 8 + 7.2 * text.length)
  let narrowest = 0 // no number is cut short
  const columnWidth = () => Math.max(narrowest, Math.min(200, Math.floor((board.clientWidth - MARGIN - 16) / frames())))
  let inputs = []
  let shape = ""
  let size = ""
  let timer = null

  function buildMatrix(labels) {
    matrix.replaceChildren()
    add(matrix, "span", {class: "label frame"}, "frame")
    for (let frame = 0; frame < frames(); frame++) add(matrix, "span", {class: "frame"}, frame)
    inputs = labels.map((label, column) => {
      add(matrix, "span", {class: "label"}, label)
      return model.matrix.scores.map((_, frame) => {
        const input = add(matrix, "input", {"aria-label": `${label} in frame ${frame}`})
        const send = () => {
          delete input.dataset.typing
          model.send_msg({frame, column, text: input.value})
        }
        input.oninput = () => (input.dataset.typing = "yes")
        input.onchange = send
        input.onfocus = () => input.select()
        input.onkeydown = (event) => {
          const step = {ArrowUp: 1, ArrowDown: -1}[event.key]
          const typed = input.value.trim().replace("−", "-").replace(",", ".")
          const score = Number(typed)
          if (!step || Number.isNaN(score)) return
          event.preventDefault()
          const [, decimals, exponent] = typed.match(/(?:\.(\d*))?(?:e([+-]?\d+))?$/i)
          input.value = (score + step).toFixed(Math.min(Math.max((decimals?.length ?? 0) - (exponent ?? 0), 0), 100))
          send()
        }
        return input
      })
    })
  }

  // Inputs are updated in place, so that a reply from the server does not take the cursor away.
  function drawMatrix() {
    const {labels, scores} = model.matrix
    if (shape !== (shape = JSON.stringify([labels, frames()]))) buildMatrix(labels)
    matrix.style.gridTemplateColumns = `${MARGIN}px repeat(${frames()}, ${columnWidth()}px)`
    inputs.forEach((row, column) => row.forEach((input, frame) => {
      input.style.minWidth = `${narrowest - 10}px`
      if (!input.dataset.typing && input.value !== scores[frame][column]) input.value = scores[frame][column]
      input.classList.toggle("read", traced() && model.trellis.columns?.[frame] === column)
      input.classList.toggle("now", frame === model.shown - 1)
    }))
  }

  function drawTrellis() {
    const {states, cells, path, skips, problem} = model.trellis
    const hadFocus = drawing.contains(board.getRootNode().activeElement)
    const {scrollLeft, scrollTop} = drawing
    drawing.replaceChildren()
    if (!cells) return add(drawing, "p", {class: "problem"}, problem ?? "")
    const width = columnWidth()
    const height = Math.max(30, Math.min(58, (innerHeight - 470 - 28 * Math.min(inputs.length, 5)) / states.length))
    const x = (frame) => (frame + 0.5) * width
    const y = (state) => 4 + (states.length - state - 0.5) * height
    const axis = add(drawing, "svg", {class: "axis", width: MARGIN, height: states.length * height + 8})
    const svg = add(drawing, "svg", {width: cells.length * width, height: states.length * height + 8})
    const [ground, lines, boxes] = [add(svg, "g"), add(svg, "g"), add(svg, "g")]
    const line = (frame, from, to, kind) =>
      frame > 0 && add(lines, "line", {x1: x(frame - 1), y1: y(from), x2: x(frame), y2: y(to), class: kind})
    const beside = traced() ? model.beside.states ?? [] : []

    states.forEach((name, state) =>
      add(add(axis, "text", {x: MARGIN - 8, y: y(state), class: "state"}, `${name} `), "tspan", {}, state))
    cells.forEach((column, frame) => column.forEach((cell, state) => {
      if (!cell) return add(ground, "circle", {cx: x(frame), cy: y(state), r: 1.5, class: "outside"})
      const band = frame !== model.shown - 1 ? "band" : path[frame] === state ? "band now current" : "band now"
      add(ground, "rect", {x: x(frame) - width / 2, y: y(state) - height / 2, width, height, class: band})
      if (frame >= model.shown) return
      const [score, source, mark] = cell
      const selected = frame === model.cell[0] && state === model.cell[1]
      if (source >= 0) line(frame, source, state, "")
      if (selected) model.ways.filter((way) => way !== source).forEach((way) => line(frame, way, state, "way"))
      const kinds = ["cell", mark, selected && "selected", traced() && path[frame] === state && "on-path", beside[frame] === state && "on-beside"]
      const box = add(boxes, "g", {class: kinds.filter(Boolean).join(" "), role: "button", tabindex: 0, "aria-label": `frame ${frame}, state ${state}: ${score}`})
      const half = boxWidth(score) / 2
      add(box, "rect", {x: x(frame) - half, y: y(state) - 11, width: 2 * half, height: 22, rx: 5})
      add(box, "text", {x: x(frame), y: y(state)}, score)
      box.onclick = () => (model.cell = [frame, state])
      box.onkeydown = ({key}) => key === "Enter" && box.onclick()
      if (selected && hadFocus) box.focus({preventScroll: true})
    }))
    beside.forEach((state, frame) => line(frame, beside[frame - 1], state, "beside"))
    if (traced()) path.forEach((state, frame) => line(frame, path[frame - 1], state, skips[frame] ? "path skip" : "path"))
    // A new trellis is shown from its start, which is at the bottom.
    const sameSize = size === (size = `${cells.length} × ${states.length}`)
    drawing.scrollTo(sameSize ? scrollLeft : 0, sameSize ? scrollTop : drawing.scrollHeight)
  }

  function drawLegend() {
    const {cells, name, skips} = model.trellis
    const marks = new Set(cells?.flat().map((cell) => cell?.[2]))
    legend.replaceChildren()
    for (const [shown, colour, text] of [
      [cells, "color-mix(in srgb, var(--accent) 24%, transparent)", "band"],
      [cells && traced(), "var(--path)", name],
      [cells && traced() && model.beside.name, "var(--beside)", model.beside.name],
      [traced() && skips?.includes(true), "var(--skip)", "skip"],
      [marks.has("tie"), "var(--tie)", "tie"],
      [marks.has("fault"), "var(--fault)", "tie that torchaudio's rule gets wrong"],
    ]) if (shown) add(legend, "span", {style: `--swatch: ${colour}`}, text)
  }

  function draw() {
    if (!frames()) return
    const totals = model.trellis.cells?.flat().map((cell) => cell?.[0] ?? "") ?? []
    narrowest = Math.max(...[...model.matrix.scores.flat(), ...totals].map((text) => Math.ceil(boxWidth(text)) + 14))
    about.textContent = `with the best total that reaches each state. ${model.trellis.about ?? ""} Click a cell.`
    drawMatrix()
    drawTrellis()
    drawLegend()
    slider.max = frames() + 1
    slider.value = model.shown
    position.textContent = traced() ? "traced back" : model.shown ? `frame ${model.shown - 1}` : "empty"
    play.textContent = timer ? "Pause" : "Play"
    play.disabled = slider.disabled = !model.trellis.cells
    back.disabled = play.disabled || model.shown === 0
    forward.disabled = play.disabled || traced()
    share.hidden = !model.link
  }

  function pause() {
    timer = clearInterval(timer)
  }

  function show(shown) {
    model.shown = shown
    if (traced()) pause()
    draw()
    drawing.querySelector(".band.current")?.scrollIntoView({block: "nearest", inline: "nearest"})
  }

  play.onclick = () => {
    if (timer) return pause(), draw()
    timer = setInterval(() => show(model.shown + 1), STEP_MS)
    show(traced() ? 1 : model.shown + 1)
  }
  back.onclick = () => (pause(), show(model.shown - 1))
  forward.onclick = () => (pause(), show(model.shown + 1))
  slider.oninput = () => (pause(), show(Number(slider.value)))
  share.onclick = async () => {
    history.replaceState(history.state, "", `?${model.link}`)
    // Browsers keep the clipboard from pages that come over plain HTTP from another machine.
    const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false)
    share.textContent = copied ? "Copied" : "Link is in the address bar"
  }

  model.on("link", () => (share.textContent = "Copy link"))
  model.on("trellis", pause)
  model.on("msg:custom", draw)
  model.on(["matrix", "trellis", "beside", "shown", "cell", "ways", "link"], draw)
  model.on("remove", pause)
  let drawnWidth = 0
  new ResizeObserver(() => {
    if (drawnWidth === 0) size = "" // nothing scrolls while the board is hidden
    if (drawnWidth !== (drawnWidth = board.clientWidth)) requestAnimationFrame(draw)
  }).observe(board)
  draw()
  return board
}
