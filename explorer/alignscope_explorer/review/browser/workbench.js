// The Review view in the browser. The server keeps the selection and answers each command with a scene to show.

import { localActions } from "review/actions.js"
import { clock, save } from "review/dom.js"
import { h } from "ui/element.js"
import { Editor } from "review/editor.js"
import { Header } from "review/header.js"
import { CommandQueue, chord, describe, openField } from "review/keyboard.js"
import { Link } from "ui/link.js"
import { keySheet, legend, showDetails, showList, showMenu } from "review/panels.js"
import { Player } from "ui/player.js"
import { followPointer } from "review/pointer.js"
import { Sound } from "ui/sound.js"

const TICK_MS = 400 // how often the page asks after a recording that is being aligned
const SHORT_SECONDS = 300
const SETTLING_MS = 500 // someone who goes down the corpus table stays for less, and needs no long envelope
const POLL_TICKS = 5 // and after other people's edits

class Workbench {
  scene = null
  #escapes = 0
  #fetchingTiers = false

  constructor(model) {
    const { keys, served } = model
    this.keys = keys
    this.link = new Link(model, { onNews: () => this.refresh(), onChange: () => this.header.show() })
    this.editor = new Editor({ onView: () => this.#coverView(), onError: (error) => this.header.say(error.message) })
    this.player = new Player(() => this.#followPlayback())
    this.local = localActions(this)
    this.header = new Header(this)
    this.queue = new CommandQueue(this.header)
    this.#layOut()
    followPointer(this.editor, this.run)
    this.#listen(served)
    const applyTheme = () => {
      this.editor.dark = this.root.classList.toggle("dark", model.dark)
      this.editor.invalidate()
    }
    model.on("dark", applyTheme)
    applyTheme()
    let ticks = 0
    const due = () =>
      (++ticks % POLL_TICKS === 0 || this.scene?.waiting) && this.visible && !document.hidden && !this.queue.length
    const poll = setInterval(() => due() && this.refresh(), TICK_MS)
    model.on("remove", () => (clearInterval(poll), this.player.close()))
  }

  #layOut() {
    const { editor, header } = this
    this.parts = {
      list: h("aside"),
      details: h("div.details"),
      menu: h("div.menu", { hidden: true }),
      sheet: keySheet(this.keys),
      empty: h("p.empty", {}, "Opening…"),
    }
    const { list, details, menu, sheet, empty } = this.parts
    sheet.onclick = () => this.run("help")
    editor.stage.append(empty)
    const main = h("main", {}, editor.overview, editor.stage, details, h("footer", {}, header.notice, legend()))
    this.root = h("div.workbench", {
      tabIndex: 0,
      role: "application",
      ariaLabel: "Review editor. Press ? for the keys, Escape twice to leave.",
    })
    this.root.append(header.bar, header.banners, h("div.body", {}, main, h("div.side", {}, list, menu), sheet))
  }

  #listen(served) {
    const { root } = this
    root.onkeydown = (event) => this.#press(event)
    // A click on a button or a row leaves the keyboard with the editor.
    root.onmousedown = (event) => {
      if (event.target.closest("input, .banner, .rows:not(:has(:hover))")) return
      event.preventDefault()
      this.focus()
    }
    new IntersectionObserver((entries) => {
      this.visible = entries.at(-1).isIntersecting
      if (!this.visible) return this.player.stop()
      if (served) this.focus() // in a notebook, scrolling past must not take the keyboard
      this.refresh()
    }).observe(root)
    root.dataset.queuesKeys = "yes"
    root.oninput = () => this.header.show()
    addEventListener("alignscope:unapplied", ({ detail }) => detail.push(...this.#unapplied()))
    addEventListener("beforeunload", (event) => {
      if (this.queue.edits && this.link.watched !== "reloading") event.preventDefault()
    })
  }

  /** No key is ever sent again: the first may have arrived, and the others were meant for what it left behind. */
  #unapplied() {
    const { typed, edits } = this.queue
    if (!edits || !this.scene) return []
    const { title, details, cursor } = this.scene
    const place = cursor ? `“${details.text}” at ${clock(cursor.span[0], 1)} in ${title}` : title
    const [sent, unsent] = [typed.filter((job) => job.sent && job.edits), typed.filter((job) => !job.sent || !job.edits)]
    return [
      sent.length > 0 && `Sent but not confirmed, so check it: ${describe(sent)}, with ${place} selected`,
      unsent.length > 0 && `Not applied: ${describe(unsent)}, ${sent.length ? "after that" : `from ${place}`}`,
    ].filter(Boolean)
  }

  focus = () => this.root.focus({ preventScroll: true })

  #press(event) {
    const name = chord(event)
    const key = this.keys.find(({ chords }) => chords.includes(name))
    if (!key || (event.target !== this.root && /Tab|Enter|Space/.test(name))) return
    event.preventDefault()
    event.stopPropagation()
    if (event.target !== this.root) this.focus()
    // A key held down repeats only where that is harmless, and never faster than it is served.
    if (event.repeat && (!key.repeats || this.queue.length)) return
    this.run(key.command, { ...key.arguments }, key)
  }

  /** Queues a command, from a key or from the mouse. */
  run = (
    command,
    options = {},
    key = "id" in options ? null : this.keys.find((entry) => entry.command === command),
  ) => {
    if (command !== "escape") this.#escapes = 0
    const edits = key?.edits || command === "move" || command === "choose"
    const field =
      key?.asks &&
      openField(this.editor.stage, key.asks, {
        onClose: this.focus,
        onTab: () => this.editor.sound && this.local.play(),
      })
    const { sound } = this.editor
    const action = async (job) => {
      const { sheet } = this.parts
      if (command === "help") return (sheet.hidden = !sheet.hidden)
      const covered = !sheet.hidden
      sheet.hidden = true
      if (covered && (command === "escape" || command === "accept")) return
      if ("id" in options && sound !== this.editor.sound)
        throw new Error("Another recording opened before that click was served.")
      if (command === "escape") return this.#escape()
      if (command in this.local) return this.editor.sound && this.local[command]()
      if (field) {
        const { lanes, x } = this.editor
        const { cursor, texts, offers } = this.scene
        const place =
          cursor && lanes && command !== "search"
            ? { x: x((cursor.span[0] + cursor.span[1]) / 2), y: lanes.speech.top }
            : { x: Infinity, y: 80 }
        this.header.whileTyping(true)
        const heard = typeof cursor?.word === "string" && (command === "adopt" || command === "rename")
        const text = heard ? this.link.ask("heard", { stretch: cursor.word }) : (texts[command] ?? "")
        options.text = await field.ask(text, place, offers?.[command]).finally(() => this.header.whileTyping(false))
        if (options.text === null) return
      }
      job.sent = !this.link.closed
      await this.#send(command, options, edits)
    }
    const label = key?.shown[0] ?? (command === "move" ? `drag to ${clock(options.time)}` : "click")
    return this.queue.add(action, { edits, label, field })
  }

  refresh() {
    if (!this.link.lost) this.queue.add(() => this.#send("refresh", {}))
  }

  async #send(command, options, edits) {
    const { editor } = this
    const answer = await this.link.ask("command", {
      command,
      options,
      view: editor.sound && editor.view,
      range: editor.range,
      fresh: !this.scene,
    })
    const scene = JSON.parse(answer.scene)
    this.#show(scene)
    if (answer.download) save(answer.download)
    if (scene.failure) throw Object.assign(new Error(scene.failure.message), scene.failure)
    if (command !== "refresh") this.header.forgive(edits)
  }

  async #escape() {
    const onPhone = Number.isInteger(this.scene?.cursor?.phone) // a phone's sound is over before it could be stopped
    if (this.scene?.menu) await this.#send("dismiss", {})
    else if (this.player.playing && (this.player.loop || !onPhone)) this.player.stop()
    else if (this.editor.range) ((this.editor.range = null), this.editor.invalidate())
    else if (onPhone) await (this.player.stop(), this.#send("dismiss", {}))
    else if (++this.#escapes < 2) this.header.say("Press Esc again to leave the editor.")
    else this.header.takeFocus()
  }

  #show(scene) {
    const { editor, parts } = this
    const before = this.scene
    this.scene = editor.scene = scene
    if (scene.sound?.key !== editor.sound?.key) {
      this.player.stop()
      editor.sound = scene.sound ? new Sound(scene.sound, this.link, () => editor.invalidate()) : null
      if (scene.sound) this.player.prepare(scene.sound.rate)
    }
    if (["word", "phone", "boundary"].some((part) => scene.cursor?.[part] !== before?.cursor?.[part])) editor.range = null
    this.root.classList.toggle("vacant", !scene.sound)
    parts.empty.textContent = scene.empty
    if (scene.sound) {
      if (scene.play) this.play(scene.play)
      editor.setView(scene.view ?? editor.view)
      this.#prefetch(editor.sound, scene)
    }
    for (const [name, show] of Object.entries({ list: showList, details: showDetails, menu: showMenu })) {
      if (JSON.stringify(scene[name]) !== JSON.stringify(before?.[name])) show(parts[name], scene[name], this.run)
    }
    if (scene.notice !== null) this.header.say(scene.notice)
  }

  /** What is on screen comes first, then the next word's sound, then the overview's. */
  async #prefetch(sound, scene) {
    try {
      await this.editor.loading
      await new Promise(requestAnimationFrame)
      if (scene.ahead && this.scene === scene) await sound.load(...scene.ahead)
      if (!sound.envelope && sound.duration > SHORT_SECONDS) await new Promise((done) => setTimeout(done, SETTLING_MS))
      if (this.editor.sound === sound) await sound.loadEnvelope()
    } catch {
      // Whatever is really needed is asked for again, and that failure is shown.
    }
  }

  /** The browser holds only the words near the window, and asks for more when the window leaves them. */
  async #coverView() {
    const { editor } = this
    const { covers, widest, width } = this.scene.tiers
    const [start, end] = editor.view
    // Tiers made for a much wider window lack the tokens.
    const covered =
      end - start > widest ? width > widest : covers[0] <= start && end <= covers[1] && width < 2.5 * (end - start)
    if (this.#fetchingTiers || covered) return
    this.#fetchingTiers = true
    const scene = this.scene
    const tiers = await this.link.ask("tiers", { view: editor.view }).catch(() => null)
    this.#fetchingTiers = false
    if (!tiers || !editor.sound) return
    if (this.scene === scene) scene.tiers = tiers
    editor.invalidate()
    this.#coverView()
  }

  play(span) {
    this.played = span
    this.player.play(this.editor.sound, span).catch((error) => this.header.say(error.message))
  }

  #followPlayback() {
    cancelAnimationFrame(this.animation)
    const { editor, player } = this
    const time = player.position
    const [start, end] = editor.view
    // Only a long stretch turns the page: a word in its context must not move the window.
    if (time !== null && (time < start || time > end) && this.played[1] - this.played[0] > Math.max(end - start, 3))
      editor.setView([time, time + end - start])
    editor.showPlayhead(time)
    if (player.playing) this.animation = requestAnimationFrame(() => this.#followPlayback())
  }
}

export function render({ model }) {
  const bench = new Workbench(model)
  return Object.assign(bench.root, { bench })
}
