// Notices a lost connection, holds the page still, and brings it back. The same for every tab.
//
// If the websocket was only silent and speaks again, nothing is missing and the page goes on. Otherwise the page is
// loaded afresh once the server answers: its URL says where it stood. What the server never confirmed is then listed.
//
// Views learn of this from <html data-connection="open|lost|reloading"> and two events on the window:
//   "alignscope:connection"  that attribute has changed
//   "alignscope:unapplied"   the page is going: push a line onto `detail` for each thing that was not confirmed
// An element with `data-queues-keys` still gets keys while the connection is lost.

// Waits are counted in beats, not by the clock, so that a busy or sleeping browser does not blame the server.
const BEAT_MS = 1000
const LOST_BEATS = 3
const DEAD_BEATS = 6 // a websocket that is silent for so long, while the server answers others, will not speak again
const PROBE_MS = 4000
const SOCKETS = 6 // that a browser keeps open to one server
const TYPING_MS = 1500 // keys typed across a reload would reach neither page
const STORED = `alignscope:unapplied:${location.pathname}`
const POINTER = ["pointerdown", "pointermove", "mousedown", "mousemove", "click", "dblclick", "dragover", "drop"]

const CARDS = `
  <div class="veil" hidden><div class="card" role="alert"><span class="spinner"></span><div>
    <strong>The connection to the server is lost</strong>
    <p>Reconnecting… This page comes back by itself, and lists anything that could not be applied.</p>
  </div></div></div>
  <div class="card unapplied" role="alert" hidden>
    <div><strong>The connection was lost, and is back</strong><ul></ul></div><button>Dismiss</button>
  </div>`

class Watch {
  #sent = 0
  #confirmed = 0 // all that was sent before this beat has been served
  #silence = 0
  #answers = 0 // from the server, while the websocket was silent
  #closed = false
  #probing = false
  #reloading = false
  #typedAt = -Infinity
  #edited = new Map() // each field, and the last beat before its change
  #socket = null
  #unsent = 0

  constructor(model, veil) {
    Object.assign(this, { model, veil })
    model.on("msg:custom", ({ beat }) => {
      this.#confirmed = beat
      this.#hear()
    })
    model.document.on_event("connection_lost", () => this.#close())
    addEventListener("keydown", (event) => this.#press(event), true)
    for (const name of POINTER) addEventListener(name, (event) => this.lost && stop(event), true)
    addEventListener("input", (event) => this.#note(event.composedPath()[0]), true)
    addEventListener("pagehide", () => this.lost && keep([...kept(), ...this.#unapplied()]))
    addEventListener("pageshow", (event) => event.persisted && location.reload())
    this.#findSocket()
    this.#show()
    setInterval(() => this.#beat(), BEAT_MS)
  }

  get lost() {
    return this.#closed || this.#silence > LOST_BEATS
  }

  /** Beats wait behind a large upload or download, so any traffic counts. Bokeh does not hand out its websocket. */
  #findSocket() {
    const { send } = WebSocket.prototype
    const found = (socket) => {
      this.#socket = socket
      socket.addEventListener("message", () => this.#hear())
      socket.addEventListener("close", () => this.#close())
    }
    WebSocket.prototype.send = function (data) {
      if (this.protocol === "bokeh") {
        WebSocket.prototype.send = send
        found(this)
      }
      send.call(this, data)
    }
  }

  #beat() {
    const unsent = this.#socket?.bufferedAmount ?? 0
    if (unsent < this.#unsent) this.#hear()
    this.#unsent = unsent
    this.#silence++
    if (!this.#closed) this.model.send_msg({ beat: ++this.#sent })
    this.#show()
    if (this.lost) this.#probe()
  }

  #hear() {
    this.#silence = this.#answers = 0
    this.#show()
  }

  #close() {
    this.#closed = true
    this.#show()
  }

  #show() {
    const { dataset } = document.documentElement
    const state = this.#reloading ? "reloading" : this.lost ? "lost" : "open"
    if (dataset.connection === state) return
    dataset.connection = state
    this.veil.hidden = !this.lost
    dispatchEvent(new Event("alignscope:connection"))
  }

  async #probe() {
    if (this.#probing || this.#reloading) return
    this.#probing = true
    // After a silent cut the browser's other sockets are dead too. Using them all clears them out before the reload.
    const isUp = (await Promise.all(Array.from({ length: this.#closed ? 1 : SOCKETS }, serverAnswers))).every(Boolean)
    this.#answers = isUp && this.lost ? this.#answers + 1 : 0
    const isDue = this.#answers > (this.#closed ? 0 : DEAD_BEATS) && performance.now() - this.#typedAt > TYPING_MS
    this.#probing = false
    if (!isDue) return
    this.#reloading = true
    this.#close()
    this.#socket?.close()
    location.reload()
  }

  #press(event) {
    this.#typedAt = performance.now()
    if (!this.lost || event.composedPath().some((node) => node.dataset?.queuesKeys)) return
    const isBrowsers = event.ctrlKey || event.metaKey || /^F\d/.test(event.key)
    isBrowsers ? event.stopImmediatePropagation() : stop(event)
  }

  #note(field) {
    if (!field.closest("[data-queues-keys]")) this.#edited.set(field, this.#sent)
  }

  #unapplied() {
    const lines = []
    for (const [field, beat] of this.#edited) {
      const name = field.ariaLabel || field.labels?.[0]?.textContent.trim()
      // Text that stands in an open dialog, or under the caret, has not been sent at all.
      const isOpen = field.matches("textarea, :read-write:focus") && field.checkVisibility()
      if (!name || (beat < this.#confirmed && !isOpen)) continue
      const value = field.type === "checkbox" ? (field.checked ? "on" : "off") : (field.ariaValueText ?? field.value)
      lines.push(`Not confirmed: ${name} = ${value}`)
    }
    dispatchEvent(new CustomEvent("alignscope:unapplied", { detail: lines }))
    return lines
  }
}

/** Bokeh's metadata is the one address of an app that is behind the login and makes no session. */
async function serverAnswers() {
  const options = { cache: "no-store", redirect: "manual", signal: AbortSignal.timeout(PROBE_MS) }
  const reply = await fetch(`${location.pathname.replace(/\/$/, "")}/metadata`, options).catch(() => null)
  return reply && (reply.ok || reply.type === "opaqueredirect" || [401, 403].includes(reply.status))
}

function stop(event) {
  event.preventDefault()
  event.stopImmediatePropagation()
}

// The list stays with the browser's tab, through a login too, until it is dismissed.
const kept = () => JSON.parse(sessionStorage.getItem(STORED) ?? "[]")
const keep = (lines) => sessionStorage.setItem(STORED, JSON.stringify(lines))

function showKept(card) {
  const lines = kept().map((textContent) => Object.assign(document.createElement("li"), { textContent }))
  card.querySelector("ul").replaceChildren(...lines)
  card.hidden = !lines.length
}

export function render({ model }) {
  if ("connection" in document.documentElement.dataset) return // Panel may draw a component again
  const cards = document.body.appendChild(document.createElement("div")).attachShadow({ mode: "open" })
  cards.innerHTML = `<style>${model.css}</style>${CARDS}`
  new Watch(model, cards.querySelector(".veil"))
  const list = cards.querySelector(".unapplied")
  list.onmousedown = (event) => event.target.closest("button") && event.preventDefault() // the view keeps the keyboard
  list.querySelector("button").onclick = () => {
    keep([])
    showKept(list)
  }
  showKept(list)
}
