// The mouse: drag a boundary, pick a word, sweep a range, scroll and zoom.

import { clamp } from "review/dom.js"
import { unspokenTags } from "review/tiers.js"

const GRIP_PIXELS = 6
const CLICK_PIXELS = 3

export function followPointer(editor, run) {
  const { canvas, strip } = editor
  const inLane = (event, name) => editor.lanes[name].top <= event.offsetY && event.offsetY < editor.lanes[name].bottom
  /** Over the sound, any speaker's word can be taken; in a speaker's rows, only theirs. */
  const inReach = (event, { lane }) => {
    const { top, bottom } = editor.lanes.speakers[lane] ?? editor.lanes.speech
    return !inLane(event, "speech") || (top <= event.offsetY && event.offsetY < bottom)
  }

  /** Of a shared boundary's two words the selected one is taken, or for a split the one on the pointer's side. */
  function boundaryAt(event) {
    let [found, nearest] = [null, GRIP_PIXELS]
    if (event.offsetY > editor.lanes.speech.bottom) return null
    for (const word of editor.scene.tiers.words.filter((word) => inReach(event, word))) {
      if (word.kind === "unspoken" || editor.x(word.span[1]) - editor.x(word.span[0]) < 2) continue
      word.span.forEach((time, side) => {
        const offset = event.offsetX - editor.x(time)
        const selected = !event.shiftKey && word.id === editor.scene.cursor?.word
        const distance = Math.abs(offset) + (selected ? 0 : offset < 0 === (side === 1) ? 0.1 : 0.2)
        if (distance < nearest) [found, nearest] = [{ word, side }, distance]
      })
    }
    return found
  }

  function intervalAt(event) {
    const { words, heard } = editor.scene.tiers
    if (inLane(event, "unspoken")) {
      return unspokenTags(editor, editor.x, words).find(
        ({ left, right }) => left <= event.offsetX && event.offsetX < right,
      )?.word
    }
    const time = editor.timeAt(event.offsetX)
    return [...words, ...heard].find((item) => item.span[0] <= time && time < item.span[1] && inReach(event, item))
  }

  /** Calls `move` with each position once the pointer has really moved, and `drop` when the button comes up. */
  function track(element, down, move, drop) {
    const listening = new AbortController()
    let moved = false
    const on = (name, listener) => element.addEventListener(name, listener, { signal: listening.signal })
    element.setPointerCapture(down.pointerId)
    on("pointermove", (event) => {
      moved ||= Math.abs(event.offsetX - down.offsetX) >= CLICK_PIXELS
      if (moved) move(event)
      editor.invalidate()
    })
    on("pointerup", (event) => drop(event, moved))
    on("pointercancel", () => (editor.dragged = null))
    on("lostpointercapture", () => (listening.abort(), editor.invalidate()))
  }

  function dragBoundary(down, { word, side }) {
    const grip = word.span[side] - editor.timeAt(down.offsetX)
    const move = (event) => {
      const [low, high] = side ? [word.span[0], editor.sound.duration] : [0, word.span[1]]
      editor.dragged = clamp(editor.timeAt(event.offsetX) + grip, low, high)
    }
    const place = { id: word.id, edge: side ? "end" : "start" }
    track(canvas, down, move, async (_, moved) => {
      editor.range = null
      const time = editor.dragged
      await (moved ? run("move", { ...place, time, split: down.shiftKey }) : run("select", place))
      if (editor.dragged === time) editor.dragged = null
      editor.invalidate()
    })
  }

  function sweep(down) {
    const timeOf = (event) => clamp(editor.timeAt(event.offsetX), 0, editor.sound.duration)
    const [from, interval] = [timeOf(down), intervalAt(down)]
    const move = (event) => (editor.range = [from, timeOf(event)].sort((a, b) => a - b))
    track(canvas, down, move, (_, moved) => {
      if (moved) return
      const onSound = down.offsetY < editor.lanes.speech.top
      editor.range = onSound ? [from, from] : null
      if (interval && !onSound) run("select", { id: interval.id, play: true })
    })
  }

  canvas.onpointerdown = (event) => {
    if (event.button !== 0 || !editor.lanes) return
    const boundary = boundaryAt(event)
    boundary ? dragBoundary(event, boundary) : sweep(event)
  }
  canvas.onpointermove = (event) => {
    if (editor.lanes && !event.buttons) canvas.style.cursor = boundaryAt(event) ? "ew-resize" : "default"
  }
  canvas.ondblclick = (event) => inLane(event, "speech") && intervalAt(event) && run("rename")
  canvas.onwheel = (event) => {
    event.preventDefault()
    if (event.ctrlKey || event.metaKey)
      editor.zoom(Math.exp(clamp(event.deltaY, -50, 50) / 150), editor.timeAt(event.offsetX))
    else editor.pan((event.deltaX || event.deltaY) / editor.width)
  }
  strip.onpointerdown = (down) => {
    const centre = (event) => {
      const [time, half] = [
        (event.offsetX / strip.clientWidth) * editor.sound.duration,
        (editor.view[1] - editor.view[0]) / 2,
      ]
      editor.setView([time - half, time + half])
    }
    centre(down)
    track(strip, down, centre, () => {})
  }
}
