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

  /** The phones in the row under the pointer, or over the sound while a phone is in hand. Elsewhere, none. */
  function phonesInReach(event) {
    const { tiers, cursor } = editor.scene
    const row = editor.lanes.speakers.findIndex(({ tokens }) => tokens.top <= event.offsetY && event.offsetY < tokens.bottom)
    const inHand = event.offsetY < editor.lanes.speech.top && Number.isInteger(cursor?.phone)
    const lane = inHand ? tiers.words.find(({ id }) => id === cursor.word)?.lane : row
    return tiers.tokens.filter((token) => "phone" in token && token.lane === lane)
  }

  /** Of a shared boundary's two sides the selected one is taken, or for a split the one that the pointer is on. */
  function boundaryAt(event) {
    let [found, nearest] = [null, GRIP_PIXELS]
    if (event.offsetY > editor.lanes.speech.bottom) return null
    const { tiers, cursor } = editor.scene
    for (const item of [...phonesInReach(event), ...tiers.words.filter((word) => inReach(event, word))]) {
      const width = editor.x(item.span[1]) - editor.x(item.span[0])
      if (item.kind === "unspoken" || width < 2) continue
      item.span.forEach((time, side) => {
        const offset = event.offsetX - editor.x(time)
        const inside = offset < 0 === (side === 1)
        if (inside && Math.abs(offset) > width / 3) return // the middle of a narrow one is for clicking it
        const selected = !event.shiftKey && item.id === cursor?.word && (item.phone ?? null) === cursor.phone
        const distance = Math.abs(offset) + (selected ? 0 : inside ? 0.1 : 0.2)
        if (distance < nearest) [found, nearest] = [{ item, side }, distance]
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
    return [...phonesInReach(event), ...words, ...heard].find((item) => item.span[0] <= time && time < item.span[1] && inReach(event, item))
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

  function dragBoundary(down, { item, side }) {
    const { revision } = editor.scene // what others change while the button is held has not been seen
    const grip = item.span[side] - editor.timeAt(down.offsetX)
    const move = (event) => {
      const [low, high] = side ? [item.span[0], editor.sound.duration] : [0, item.span[1]]
      editor.dragged = clamp(editor.timeAt(event.offsetX) + grip, low, high)
    }
    const place = { id: item.id, phone: item.phone ?? null, edge: side ? "end" : "start" }
    track(canvas, down, move, async (_, moved) => {
      editor.range = null
      const time = editor.dragged
      await (moved ? run("move", { ...place, time, split: down.shiftKey, revision }) : run("select", place))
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
      if (interval && !onSound) run("select", { id: interval.id, phone: interval.phone ?? null, play: true })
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
