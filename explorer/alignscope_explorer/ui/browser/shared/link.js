// Requests to the server and their replies, over the page's own connection.

const SLOW_MS = 4000

export class Link {
  #waiting = new Map()
  #count = 0
  // Two displays of one view share their messages, so each recognises its own.
  #name = Math.random().toString(36).slice(2)
  closed = false

  constructor(model, { onNews, onChange }) {
    this.model = model
    this.onChange = onChange
    model.on("msg:custom", (message) => {
      if (message.id === undefined) return onNews()
      const request = this.#waiting.get(message.id)
      if (!request) return
      this.#waiting.delete(message.id)
      clearTimeout(request.timer)
      if (request.late) onChange()
      message.error ? request.reject(new Error(message.error)) : request.resolve(message.result)
    })
    // Requests go on waiting: either they are answered after all, or the page is loaded afresh and lists them.
    model.document?.on_event("connection_lost", () => {
      this.closed = true
      onChange()
    })
    addEventListener("alignscope:connection", onChange)
  }

  /** What the page's own watch says, if it has one and so brings itself back. See server/browser/connection.js. */
  get watched() {
    return document.documentElement.dataset.connection
  }

  get lost() {
    return this.closed || (this.watched ?? "open") !== "open"
  }

  /** Whether the server has kept a request waiting for seconds: a cable may be out with no word from the browser. */
  get stalled() {
    return [...this.#waiting.values()].some((request) => request.late)
  }

  ask(kind, question) {
    return new Promise((resolve, reject) => {
      const id = `${this.#name}-${this.#count++}`
      const request = { resolve, reject }
      if (kind === "command") request.timer = setTimeout(() => ((request.late = true), this.onChange()), SLOW_MS)
      this.#waiting.set(id, request)
      this.model.send_msg({ id, kind, ...question })
    })
  }
}
