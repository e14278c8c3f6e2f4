// Requests to the server and their replies, over the page's own connection.

const SLOW_MS = 4000

export class Link {
  #waiting = new Map()
  #count = 0
  // Two displays of one view share their messages, so each recognises its own.
  #name = Math.random().toString(36).slice(2)
  lost = false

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
    model.document?.on_event("connection_lost", () => this.#lose())
  }

  /** Whether the server has kept a request waiting for seconds: a cable may be out with no word from the browser. */
  get stalled() {
    return [...this.#waiting.values()].some((request) => request.late)
  }

  ask(kind, question) {
    if (this.lost) return Promise.reject(new Error("The connection is lost."))
    return new Promise((resolve, reject) => {
      const id = `${this.#name}-${this.#count++}`
      const request = { resolve, reject }
      if (kind === "command") request.timer = setTimeout(() => ((request.late = true), this.onChange()), SLOW_MS)
      this.#waiting.set(id, request)
      this.model.send_msg({ id, kind, ...question })
    })
  }

  #lose() {
    this.lost = true
    for (const request of this.#waiting.values()) request.reject(new Error("The connection is lost."))
    this.#waiting.clear()
    this.onChange()
  }
}
