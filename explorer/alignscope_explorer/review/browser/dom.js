// Canvases, and the clock and downloads that Review's parts share.

import { h } from "ui/element.js"

/** A cleared context that draws in CSS pixels, with the page's colours by name. */
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas
  for (const [side, size] of Object.entries({ width, height })) {
    if (canvas[side] !== Math.round(size * devicePixelRatio)) canvas[side] = Math.round(size * devicePixelRatio)
  }
  const context = canvas.getContext("2d")
  context.reset()
  context.scale(devicePixelRatio, devicePixelRatio)
  context.textBaseline = "middle"
  const style = getComputedStyle(canvas)
  const { fontFamily } = style
  const colours = new Map()
  const colour = (name) => {
    if (!colours.has(name)) colours.set(name, style.getPropertyValue(`--${name}`).trim())
    return colours.get(name)
  }
  return {
    context,
    width,
    height,
    colour,
    fill(name, x, y, w, h, alpha = 1) {
      Object.assign(context, { fillStyle: colour(name), globalAlpha: alpha })
      context.fillRect(x, y, w, h)
      context.globalAlpha = 1
    },
    line(name, x, top, bottom, { thickness = 1, dash = [], alpha = 1 } = {}) {
      Object.assign(context, { strokeStyle: colour(name), lineWidth: thickness, globalAlpha: alpha })
      context.setLineDash(dash)
      context.beginPath()
      context.moveTo(x, top)
      context.lineTo(x, bottom)
      context.stroke()
      context.globalAlpha = 1
    },
    /** Returns the text's width. Text that would be squeezed past reading is left out. */
    text(name, words, x, y, { font = "11px", align = "center", room = width } = {}) {
      Object.assign(context, { fillStyle: colour(name), font: `${font} ${fontFamily}`, textAlign: align })
      const needed = context.measureText(words).width
      if (needed * 0.55 < room) context.fillText(words, x, y, room)
      return Math.min(needed, room)
    },
  }
}

/** Draws on a canvas again only when something that the picture depends on has changed. */
export function layer(canvas, draw) {
  let drawn = []
  return (...causes) => {
    causes.push(canvas.clientWidth, canvas.clientHeight, devicePixelRatio)
    if (causes.some((cause, index) => cause !== drawn[index])) draw(surface(canvas))
    drawn = causes
  }
}

export function save({ name, content }) {
  const href = URL.createObjectURL(new Blob([content]))
  h("a", { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high)

export function clock(seconds, digits = 3) {
  const rounded = Number(seconds.toFixed(digits))
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0")
  return `${Math.floor(rounded / 60)}:${rest}`
}
