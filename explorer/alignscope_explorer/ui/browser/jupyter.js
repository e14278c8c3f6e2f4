// A notebook's output: a frame that draws the kernel's document, and trades patches with it. See ui/jupyter.py.

const TYPES = { ".js": "text/javascript", ".css": "text/css", ".woff2": "font/woff2" }
const PIECE = 2 ** 21 // characters; Jupyter hangs up on a message of 10 MB
const WIDGET_WAIT_MS = 2500
const MOVED = "This view is now shown by another cell."
const STOPPED = "The kernel has restarted. Run this cell to bring the view back."
const PAGE = `<!doctype html><html lang="en"><script type="esms-options">{"shimMode": true}</script><style>
  html { overflow: auto hidden; font-size: 13px }
  body { display: flow-root }
</style><body>`

// The address of each script, style and font that the kernel has sent, for all outputs of this browser tab.
globalThis.alignscopeFiles ??= new Map()
const files = globalThis.alignscopeFiles

const make = (tag, properties, owner = document) => Object.assign(owner.createElement(tag), properties)

/** One life of the frame, which is loaded afresh whenever Jupyter moves its output. */
class Page {
  id = Math.random().toString(36).slice(2)
  #work = Promise.resolve()
  #count = null
  #changes = []

  constructor(frame, send, onError) {
    this.onError = onError
    this.frame = frame
    this.window = frame.contentWindow
    this.send = (kind, details) => send({ kind, page: this.id, ...details })
    this.send("open", { files: [...files.keys()] })
  }

  receive(message, [text, ...buffers]) {
    const { kind, count } = message
    if (kind === "patch" ? this.#count === null : message.page !== this.id) return
    if (kind === "patch" && count !== this.#count + 1) return this.window.location.reload() // one was lost
    if (kind !== "libraries") this.#count = count
    for (const [name, suffix] of message.files) {
      const content = buffers.shift()
      if (!files.has(name)) files.set(name, URL.createObjectURL(new Blob([content], { type: TYPES[suffix] })))
    }
    if (kind === "patch" && message.page === this.id) return
    // Bokeh knows objects and arrays by their classes, of which each frame has its own.
    const { Map: FrameMap, Uint8Array: Bytes } = this.window
    const local = (_, address) => `"${files.get(address) ?? address}"`
    const content = this.window.JSON.parse(new TextDecoder().decode(text).replace(/"(https:[^"]*)"/g, local))
    const copy = ({ buffer, byteOffset, byteLength }) => new Bytes(buffer, byteOffset, byteLength).slice().buffer
    const arrays = new FrameMap(message.arrays.map((id, index) => [id, copy(buffers[index])]))
    const steps = {
      libraries: () => this.#load(content),
      document: () => this.#draw(content, arrays),
      patch: () => this.document.apply_json_patch(content, arrays),
    }
    this.#work = this.#work.then(steps[kind]).catch(this.onError)
  }

  async #load({ scripts, fonts, css }) {
    const { document: page, FontFace } = this.window
    page.head.append(make("style", { textContent: css }, page))
    for (const [family, weight, address] of fonts) page.fonts.add(new FontFace(family, `url(${address})`, { weight }))
    page.fonts.load("12px Roboto") // or the plots would be painted again when it comes
    const run = (src) =>
      new Promise((onload, onerror) => page.head.append(make("script", { src, async: false, onload, onerror }, page)))
    await Promise.all(scripts.map(run))
  }

  async #draw(content, arrays) {
    const page = this.window.document
    const { Bokeh } = this.window
    this.document = Bokeh.require("document").Document.from_json(content, undefined, arrays)
    this.document.on_change((change) => this.#note(change))
    this.document.idle.connect(() => this.send("drawn"))
    await Bokeh.embed.add_document_standalone(this.document, page.body)
    new this.window.ResizeObserver(() => {
      const scrollbar = this.window.innerHeight - page.documentElement.clientHeight
      if (page.body.offsetHeight) this.frame.style.height = `${page.body.offsetHeight + scrollbar}px`
    }).observe(page.body)
  }

  #note(change) {
    if (change.sync && this.#changes.push(change) === 1) queueMicrotask(() => this.#sendChanges())
  }

  #sendChanges() {
    const text = JSON.stringify(this.document.create_json_patch(this.#changes.splice(0)))
    for (let start = 0; start < text.length; start += PIECE) {
      this.send("patch", { text: text.slice(start, start + PIECE), last: start + PIECE >= text.length })
    }
  }
}

/** Every notebook has its own way to name its theme, but in a dark one the text is light. */
function isDark(element) {
  const [red, green, blue] = getComputedStyle(element).color.match(/[\d.]+/g)?.map(Number) ?? []
  return red + green + blue > 384
}

function render({ model, el }) {
  const frame = make("iframe", { srcdoc: PAGE, title: "alignscope", allow: "clipboard-write" })
  frame.style.cssText = "display: block; width: 100%; height: 0; border: 0"
  const notice = make("p", { textContent: "Waiting for the kernel. If it has stopped, run this cell." })
  const note = `.${model.get("note_class")}`
  const hideNote = make("style", { textContent: `${note}, .jp-OutputArea-child:has(${note}) { display: none }` })
  el.append(hideNote, notice, frame)
  let page

  const send = (message) => {
    try {
      model.send({ ...message, dark: isDark(el) })
    } catch {
      stop(STOPPED) // the kernel has gone, and the news of that is still on its way
    }
  }
  const followTheme = () => {
    const [marks, theme] = [frame.contentDocument?.documentElement.dataset, isDark(el) ? "dark" : "light"]
    if (!marks || marks.theme === theme) return
    marks.theme = theme
    page?.send("theme")
  }
  const stop = (reason) => {
    Object.assign(notice, { textContent: reason, hidden: false })
    frame.inert = true
    frame.style.opacity = 0.4
  }

  frame.onload = () => {
    page = undefined
    followTheme()
    page = new Page(frame, send, (error) => {
      stop(`The view could not be drawn, so run this cell again. ${error}`)
      reportError(error)
    })
    frame.contentWindow.addEventListener("pointerdown", () => frame.contentWindow.focus(), true)
    // The one key that stays the notebook's, as the browser would offer to save the page.
    frame.contentWindow.addEventListener("keydown", (event) => {
      if (event.defaultPrevented || event.key !== "s" || !(event.ctrlKey || event.metaKey)) return
      event.preventDefault()
      el.dispatchEvent(new KeyboardEvent("keydown", event))
    })
  }
  model.on("msg:custom", (message, buffers) => {
    if (message.kind === "moved") return stop(MOVED)
    if (message.kind === "document" && message.page === page?.id) notice.hidden = true
    if (frame.contentWindow) page?.receive(message, buffers)
  })
  model.on("comm_live_update", () => stop(STOPPED))
  const themes = new MutationObserver(followTheme)
  themes.observe(document.body, { attributes: true })
  return () => themes.disconnect()
}

/** After a reload, JupyterLab gives up for good on a widget that arrives just as its two seconds of waiting end. */
function initialize({ model }) {
  const givenUp = `.jp-OutputArea-child:has(.${model.get("note_class")}) + * .jupyter-widgets:not(:has(*))`
  const takeOver = () => {
    for (const el of document.querySelectorAll(givenUp)) {
      el.replaceChildren()
      render({ model, el })
    }
  }
  const timer = setTimeout(takeOver, WIDGET_WAIT_MS)
  return () => clearTimeout(timer)
}

export default { initialize, render }
