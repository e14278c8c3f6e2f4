// The linked lanes of one window, and the overview strip of the whole recording.

import { clamp, clock, layer } from "review/dom.js"
import { h } from "ui/element.js"
import { DETAIL_SECONDS, drawEnvelope, drawRuler, drawSpectrogram, drawWave } from "review/signal.js"
import { drawBoundaries, drawMoves, drawPhoneEdges, drawTiers } from "review/tiers.js"

const NARROWEST_SECONDS = 0.01

export class Editor {
  view = [0, 3]
  dark = false
  sound = null
  scene = null
  range = null // swept with the mouse; a click leaves one of no length, as Praat's cursor
  dragged = null // the time of the boundary under the mouse
  loading = null // a promise, while the window's tiles are on their way
  #frame = 0

  constructor({ onView, onError }) {
    Object.assign(this, { onView, onError })
    this.canvas = h("canvas.lanes", { role: "img", ariaLabel: "Waveform, spectrogram and tiers" })
    this.strip = h("canvas", { title: "The whole recording: doubtful words above, reviewed words below" })
    this.playhead = h("div.playhead", { hidden: true })
    // The sound lies on canvases of its own, under those that change with each edit.
    const [signal, envelope] = [h("canvas"), h("canvas")]
    this.stage = h("div.stage", {}, signal, this.canvas, this.playhead)
    this.overview = h("div.strip", {}, envelope, this.strip)
    this.layers = {
      signal: layer(signal, (pen) => this.#drawSignal(pen)),
      marks: layer(this.canvas, (pen) => this.#drawMarks(pen)),
      envelope: layer(envelope, (pen) => this.sound.envelope && drawEnvelope(pen, this.sound.envelope)),
      window: layer(this.strip, (pen) => this.#drawWindow(pen)),
    }
    new ResizeObserver(() => this.invalidate()).observe(this.stage)
  }

  x = (time) => ((time - this.view[0]) / (this.view[1] - this.view[0])) * this.width

  timeAt = (x) => this.view[0] + (x / this.width) * (this.view[1] - this.view[0])

  setView([start, end]) {
    const { duration } = this.sound
    const width = clamp(end - start, Math.min(NARROWEST_SECONDS, duration), duration)
    const from = clamp((start + end - width) / 2, 0, duration - width)
    this.view = [from, from + width]
    this.loading ??= this.#loadWindow()
    this.onView()
    this.invalidate()
  }

  /** One window at a time, and then the newest: those scrolled past are never fetched. */
  async #loadWindow() {
    await null // so that `loading` is set before it is cleared
    for (let loaded; this.sound && loaded !== this.view;) {
      const { sound, view } = this
      loaded = view
      if (view[1] - view[0] > DETAIL_SECONDS) continue
      await sound.load(view[0] - 0.01, view[1] + 0.01).catch((error) => this.sound === sound && this.onError(error))
    }
    this.loading = null
  }

  zoom(factor, about) {
    const centre = about >= this.view[0] && about <= this.view[1] ? about : (this.view[0] + this.view[1]) / 2
    this.setView(this.view.map((time) => centre + (time - centre) * factor))
  }

  pan(windows) {
    this.setView(this.view.map((time) => time + windows * (this.view[1] - this.view[0])))
  }

  showPlayhead(time) {
    this.playhead.hidden = time === null
    if (time !== null) this.playhead.style.transform = `translateX(${this.x(time)}px)`
  }

  invalidate() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0
      if (this.sound && this.canvas.clientWidth) this.#draw()
    })
  }

  #layOut(height) {
    const { tiers } = this.scene
    // Each speaker has a row of phones or tokens over a row of words. The rows shrink so that the sound keeps most of the room.
    const count = tiers.speakers.length
    const row = Math.min(72, (0.42 * height) / count)
    const below = { speech: row * count, unspoken: 22, other: tiers.otherName ? 44 : 0 }
    const free = height - 20 - Object.values(below).reduce((sum, size) => sum + size)
    const sizes = { ruler: 20, wave: Math.round(free * 0.36), spectrogram: free - Math.round(free * 0.36), ...below }
    let reached = 0
    this.lanes = Object.fromEntries(
      Object.entries(sizes).map(([name, size]) => [name, { top: reached, bottom: (reached += size) }]),
    )
    this.lanes.other.top += 16 // room for its name
    this.lanes.speakers = tiers.speakers.map((name, index) => {
      const [top, middle, bottom] = [0, 0.42, 1].map((part) => Math.round(this.lanes.speech.top + (index + part) * row))
      return { name, top, bottom, tokens: { top, bottom: middle }, words: { top: middle, bottom } }
    })
  }

  #draw() {
    const { scene, sound, view, dark } = this
    this.width = this.canvas.clientWidth
    this.#layOut(this.canvas.clientHeight)
    const tiles = sound.tilesAtHand(...view.map((time) => sound.sampleAt(time))).length
    const outline = view[1] - view[0] > DETAIL_SECONDS && sound.envelope
    this.layers.signal(sound, ...view, tiles, outline, this.lanes.speech.top, dark)
    this.layers.marks(scene, scene.tiers, view, this.range, this.dragged, dark)
    this.layers.envelope(sound.envelope, dark)
    this.layers.window(scene, view, dark)
  }

  #drawSignal(pen) {
    drawRuler(pen, this, this.lanes.ruler)
    drawWave(pen, this, this.lanes.wave)
    drawSpectrogram(pen, this, this.lanes.spectrogram)
  }

  #drawMarks(pen) {
    const { lanes, x, view } = this
    const { tiers, cursor, moves, preview } = this.scene
    const shown = { x, view, tiers, cursor, moves }
    const shade = (name, [start, end], alpha) =>
      pen.fill(name, x(start), lanes.wave.top, x(end) - x(start), lanes.wave.bottom - lanes.wave.top, alpha)
    if (cursor) shade("selected", cursor.span, 0.16)
    const rows = lanes.speakers.flatMap(({ tokens, words }) => [tokens, words])
    for (const { top } of [lanes.wave, lanes.spectrogram, ...rows, lanes.unspoken]) pen.fill("rule", 0, top, pen.width, 1)
    const own = lanes.speakers[tiers.words.find(({ id }) => id === cursor?.word)?.lane]
    const floor = (Number.isInteger(cursor?.phone) && own ? own.tokens : (own ?? lanes.speech)).bottom
    if (tiers.otherName) pen.text("other", tiers.otherName, 6, lanes.other.top - 8, { align: "left" })
    drawBoundaries(pen, shown, lanes)
    drawPhoneEdges(pen, shown, lanes)
    drawTiers(pen, shown, lanes)
    for (const [name, span] of [
      ["moved", preview],
      ["range", this.range],
    ]) {
      if (!span) continue
      shade(name, span, 0.2)
      for (const time of span)
        pen.line(name, x(time), lanes.wave.top, floor, { thickness: 1.5, dash: [5, 3] })
    }
    if (cursor)
      for (const time of cursor.span)
        pen.line("selected", x(time), lanes.wave.top, floor, { thickness: 1.5 })
    const active = this.dragged ?? cursor?.boundary
    if (active !== undefined) {
      pen.line("active", x(active), lanes.ruler.bottom, floor, { thickness: 2 })
      pen.fill("active", x(active) - 34, 2, 68, lanes.ruler.bottom - 2)
      pen.text("paper", clock(active), x(active), lanes.ruler.bottom / 2 + 1, { font: "600 11px" })
    }
    drawMoves(pen, shown, lanes)
  }

  #drawWindow(pen) {
    const { width, height } = pen
    const { duration } = this.sound
    const at = (time) => (time / duration) * width
    for (const [name, y] of [
      ["doubt", 0],
      ["accepted", height - 5],
    ]) {
      for (const [start, end] of this.scene.overview[name])
        pen.fill(name, at(start), y, Math.max(at(end - start), 1.5), 5)
    }
    const [left, size] = [at(this.view[0]), Math.max(at(this.view[1] - this.view[0]), 3)]
    pen.fill("selected", left, 0, size, height, 0.25)
    for (const edge of [left, left + size]) pen.line("selected", edge, 0, height, { thickness: 1.5 })
  }
}
