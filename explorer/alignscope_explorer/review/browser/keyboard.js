// From key presses to commands, and the queue that runs them strictly one after another.

import { h } from "ui/element.js"

const REACTION_MS = 600 // keys that come this soon after a failure were typed before it was seen

/** The name under which the table of keys lists a key press. */
export function chord(event) {
  const character = event.key.length === 1 && event.key !== " "
  // Many layouts need Alt or AltGr to type [ or /, so for characters these are no modifiers.
  const control = (event.ctrlKey && !event.altKey) || event.metaKey
  let key = event.key === " " ? "Space" : event.key.replace("Arrow", "")
  // On a layout without Latin letters, a key goes by its place.
  if (/^(?![a-z])\p{L}$/iu.test(key) && event.code.startsWith("Key")) key = event.code.slice(3)
  // Shift makes a capital and Caps Lock does not.
  const letter = character && key.toLowerCase() !== key.toUpperCase()
  const modifiers = [
    control && "Ctrl",
    event.altKey && !character && "Alt",
    event.shiftKey && (letter || !character) && "Shift",
  ]
  return [...modifiers.filter(Boolean), letter ? key.toUpperCase() : key].join("+")
}

/** Keys as they were pressed, each with the text that was typed for it. */
export function describe(jobs) {
  return jobs.map(({ label, field }) => (field?.text ? `${label} “${field.text}”` : label)).join(" ")
}

/**
 * A key acts on what the keys before it leave behind, however fast they come. So when one fails, those typed
 * after it are given up and reported: they were meant for a word that was never reached.
 */
export class CommandQueue {
  #waiting = []

  constructor(report) {
    this.report = report
  }

  get length() {
    return this.#waiting.length
  }

  get edits() {
    return this.#waiting.filter((job) => job.edits).length
  }

  /** The jobs that a person asked for, in order. Only the first can have been `sent`. */
  get typed() {
    return this.#waiting.filter((job) => job.label)
  }

  /** Resolves when `action(job)` has run or was given up. `field` holds the text that goes with the key. */
  add(action, { edits = false, label = "", field = null } = {}) {
    return new Promise((done) => {
      if (this.#waiting.push({ action, edits, label, field, done, sent: false }) === 1) this.#drain()
      this.report.show()
    })
  }

  async #drain() {
    while (this.#waiting.length) {
      const [job] = this.#waiting
      try {
        await job.action(job)
        this.#waiting.shift().done()
      } catch (error) {
        this.report.fail(error, job)
        job.edits = false
        this.report.show()
        if (job.label && !error.refusal) await new Promise((resolve) => setTimeout(resolve, REACTION_MS))
        const abandoned = this.#waiting.splice(0)
        abandoned.forEach(({ done }) => done())
        const typed = abandoned.slice(1).filter(({ label }) => label)
        if (typed.length) this.report.abandon(typed)
      }
      this.report.show()
    }
  }
}

/** A one-line field. It takes the keyboard at once, so that the letters that follow are never read as commands. */
export function openField(parent, label, { onClose, onTab }) {
  const input = h("input", { ariaLabel: label, spellcheck: false })
  const field = h("label.field", {}, h("span", {}, label), input)
  let typed = false
  let open = true
  let offered = []
  const fill = (text) => Object.assign(input, { value: text, placeholder: "" }).select()
  const answer = new Promise((resolve) => {
    const close = (value) => {
      if (!open) return
      open = false
      if (value === null) typed = false
      onClose()
      field.remove()
      resolve(value)
    }
    input.oninput = () => (typed = true)
    input.onkeydown = (event) => {
      event.stopPropagation()
      const step = offered.length && { ArrowDown: 1, ArrowUp: -1 }[event.key]
      if (event.isComposing || !(step || ["Enter", "Tab", "Escape"].includes(event.key))) return
      event.preventDefault()
      if (event.key === "Tab") return onTab() // as in Praat, it plays while one types
      if (step) return (typed = true), fill(offered.at((offered.indexOf(input.value) + step) % offered.length))
      // An untouched field stands for the text that it would have been filled with.
      close(event.key === "Escape" ? null : typed ? input.value : undefined)
    }
    // A click elsewhere keeps what was typed. A visit to another window leaves the field open.
    input.onblur = () => document.hasFocus() && close(typed ? input.value : null)
  })
  parent.append(field)
  input.focus({ preventScroll: true })
  return {
    get text() {
      return typed ? input.value : ""
    },
    /** `text` may be a promise, for which only an untouched field waits. ↑ and ↓ go through the `offers`. */
    async ask(text, { x, y }, offers = []) {
      offered = offers
      input.placeholder = "The model is listening…"
      Promise.resolve(text).then(
        (known) => (typed ? (input.placeholder = "") : fill(known)),
        (error) => (input.placeholder = error.message),
      )
      if (offers.length > 1) field.append(h("small", {}, `↑ ↓ ${offers.join(", ")}`))
      const left = Math.max(0, Math.min(x - field.offsetWidth / 2, parent.clientWidth - field.offsetWidth))
      Object.assign(field.style, { left: `${left}px`, top: `${y - field.offsetHeight}px` })
      const value = await answer
      return value === undefined ? text : value
    },
  }
}
