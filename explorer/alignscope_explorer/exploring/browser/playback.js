// Sound, and a cursor that runs through the pictures. The cursor lies over them, so Bokeh repaints nothing.

import { Link } from "ui/link.js"
import { Player } from "ui/player.js"
import { Sound } from "ui/sound.js"

const ignore = () => {}

export class Playback {
  #sound = null
  #origin = 0
  #animation

  constructor(model, holder, plots, { onChange, onError }) {
    Object.assign(this, { holder, plots, onError })
    this.link = new Link(model, { onNews: ignore, onChange: ignore })
    this.cursor = holder.appendChild(Object.assign(document.createElement("div"), { className: "cursor", hidden: true }))
    this.player = new Player(() => {
      onChange(this.player.playing)
      this.#follow()
    })
  }

  /** `span` is on the pictures' clock, whose 0 lies at `origin` in the sound. With `toggles`, a second order stops. */
  play({ facts, span, origin, toggles }) {
    if (toggles && this.player.playing) return this.stop()
    if (this.#sound?.key !== facts.key) this.#sound = new Sound(facts, this.link, ignore)
    this.#origin = origin
    this.player.prepare(facts.rate)
    this.player.play(this.#sound, [span[0] + origin, span[1] + origin]).catch(this.onError)
  }

  stop() {
    this.player.stop()
  }

  close() {
    this.player.close()
  }

  #follow() {
    cancelAnimationFrame(this.#animation)
    this.cursor.hidden = true
    if (!this.player.playing) return
    if (!this.holder.checkVisibility()) return this.stop() // another tab has come to the front
    this.#animation = requestAnimationFrame(() => this.#follow())
    const [top, , bottom] = this.plots()
    const position = this.player.position
    if (position === null || !bottom) return
    const { x_scale, bbox } = bottom.frame
    const x = x_scale.compute(position - this.#origin)
    const [own, first, last] = [this.holder, top.el, bottom.el].map((element) => element.getBoundingClientRect())
    const y = first.top + top.frame.bbox.top
    this.cursor.hidden = x < bbox.left || x > bbox.right
    this.cursor.style.translate = `${last.left + x - own.left}px ${y - own.top}px`
    this.cursor.style.height = `${last.top + bbox.bottom - y}px`
  }
}
