// The toolbar, and all that says how things stand: saved or not, what went wrong, what just happened.

import { h } from "ui/element.js"
import { describe } from "review/keyboard.js"

const TOOLS = [
  [
    ["play", "▶ Play"],
    ["loop", "Loop"],
    ["slow", "1×"],
  ],
  [
    ["zoom_out", "−"],
    ["zoom_in", "+"],
    ["snap", "Snap"],
  ],
  [
    ["undo", "Undo"],
    ["redo", "Redo"],
  ],
  [
    ["alternatives", "Alternatives"],
    ["explain", "Why?"],
    ["export", "Export"],
    ["help", "Keys ?"],
  ],
]

export class Header {
  #failure = null
  #banners = ""
  #typing = false

  constructor(bench) {
    this.bench = bench
    this.buttons = {}
    const button = ([command, label]) => {
      const { help, shown } = bench.keys.find((key) => key.command === command)
      return (this.buttons[command] = h(
        "button",
        { title: `${help} (${shown[0]})`, onclick: () => bench.run(command) },
        label,
      ))
    }
    this.title = h("strong.title")
    this.progress = h("span.progress")
    this.saved = h("span.saved", { role: "status" })
    this.bar = h(
      "header",
      {},
      this.title,
      this.progress,
      this.saved,
      TOOLS.map((group) => h("span.tools", {}, group.map(button))),
    )
    this.banners = h("div", { role: "alert" })
    this.notice = h("span.notice", { role: "status" })
  }

  say(text) {
    this.notice.textContent = this.notice.title = text
  }

  whileTyping(typing) {
    this.#typing = typing
    this.show()
  }

  takeFocus() {
    this.buttons.play.focus()
    this.say("Tab now moves through the page. Any other key of the editor returns to it.")
  }

  fail(error, job) {
    const unsaved = job.edits && !error.refusal
    this.#failure = { text: error.message, unsaved, grave: !error.refusal }
  }

  abandon(jobs) {
    const text = `Not applied, because they came after it: ${describe(jobs)}`
    const failure = this.#failure
    this.#failure = {
      ...failure,
      text: `${failure?.text ?? ""} ${text}`,
      grave: failure?.grave || jobs.some(({ edits }) => edits),
    }
  }

  /** A refusal goes with the next key. What may have lost work stays until it is closed, or an edit succeeds. */
  forgive(edited) {
    if (edited || !this.#failure?.grave) this.#failure = null
  }

  show() {
    const { scene, queue, player, root } = this.bench
    const set = (element, text) => element.textContent === text || (element.textContent = text)
    const [state, label] = this.#standing()
    set(this.saved, label)
    Object.assign(this.saved, { className: `saved ${state}`, title: scene?.kept ?? "" })
    set(this.title, (this.title.title = scene?.title ?? ""))
    set(this.progress, scene?.progress ?? "")
    set(this.buttons.slow, `${player.speed}×`)
    for (const [name, on] of Object.entries({ loop: player.loop, slow: player.speed !== 1, snap: !!scene?.snap }))
      this.buttons[name].ariaPressed = on
    root.ariaBusy = queue.length > 0 || !scene
    const banners = [
      this.#connectionBanner(),
      this.#failure && [
        this.#failure.grave ? "error" : "warning",
        this.#failure.text,
        "Close",
        () => (this.forgive(true), this.show()),
      ],
      ...(scene?.warnings ?? []).map(([kind, text, label, command]) => [
        kind,
        text,
        label,
        () => this.bench.run(command),
      ]),
    ].filter(Boolean)
    if (this.#banners === (this.#banners = JSON.stringify(banners))) return
    this.banners.replaceChildren(
      ...banners.map(([kind, text, label, onclick]) =>
        h(`p.banner.${kind}`, {}, text, label && h("button", { onclick }, label)),
      ),
    )
  }

  #connectionBanner() {
    const { queue, link } = this.bench
    if (link.lost && !link.watched)
      return ["error", "The connection to the server is lost.", "Reload", () => location.reload()]
    if (link.lost) return queue.typed.length > 0 && ["warning", `Waiting for the connection: ${describe(queue.typed)}`]
    const unsaved = "The server has not answered for some seconds. Your last edit is not saved yet."
    return link.stalled && ["warning", queue.edits ? unsaved : "Waiting for the server…"]
  }

  #standing() {
    const { scene, queue, link } = this.bench
    if (link.lost) return ["bad", "Disconnected"]
    if (queue.edits) return ["pending", this.#typing ? "Enter saves, Esc cancels" : "Saving…"]
    if (this.#failure?.unsaved) return ["bad", "Not saved"]
    return scene?.saved ?? ["pending", ""]
  }
}
