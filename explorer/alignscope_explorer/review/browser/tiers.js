// Draws what is said about the sound: words, phones, boundaries and their uncertainty, and what has just moved.

import { clamp } from "review/dom.js"

/** A labelled box. The label keeps to the part that is on screen. */
function box(pen, x, { top, bottom }, [start, end], text, kind, font) {
  const [left, right] = [x(start), x(end)]
  if (right < 0 || left > pen.width) return
  pen.fill(kind, left, top, right - left, bottom - top, 0.2)
  if (right - left > 4) for (const edge of [left, right]) pen.line(kind, edge, top, bottom)
  const [from, to] = [Math.max(left, 0), Math.min(right, pen.width)]
  pen.text("ink", text, (from + to) / 2, (top + bottom) / 2, { font, room: to - from - 3 })
}

/** Stripes, so that estimated words and untranscribed speech differ by more than their colour. */
function stripes(pen, x, { top, bottom }, [start, end], kind) {
  const right = Math.min(x(end), pen.width)
  for (let at = Math.max(x(start), 0) + 3; at < right; at += 6)
    pen.line(kind, at, top, bottom, { alpha: 0.3, dash: kind === "heard" ? [] : [2, 4] })
}

function outline(pen, x, { top, bottom }, [start, end]) {
  for (const y of [top, bottom - 2]) pen.fill("ink", x(start), y, x(end) - x(start), 2)
}

/** An edge that a person placed: a thick line with a head. */
function pin(pen, x, { top, bottom }) {
  pen.line("manual", x, top, bottom, { thickness: 2 })
  pen.context.fillStyle = pen.colour("manual")
  pen.context.fill(new Path2D(`M${x - 6},${top} h12 l-6,8`))
}

export function drawTiers(pen, { x, tiers, cursor }, lanes) {
  const nobodys = lanes.speakers.length > 1 ? lanes.speech : lanes.speakers[0].words
  for (const { span, text } of tiers.heard) {
    stripes(pen, x, nobodys, span, "heard")
    box(pen, x, nobodys, span, `“${text}”`, "heard", "italic 13px")
  }
  for (const { span, text } of tiers.other) box(pen, x, lanes.other, span, text, "other", "13px")
  for (const token of tiers.tokens) {
    const row = lanes.speakers[token.lane].tokens
    if (token.typed) pen.fill("manual", x(token.span[0]), row.top, x(token.span[1]) - x(token.span[0]), row.bottom - row.top, 0.18)
    box(pen, x, row, token.span, token.text, "token", "phone" in token ? "12px" : "11px")
    if (token.id === cursor?.word && token.phone === cursor?.phone) outline(pen, x, row, token.span)
  }
  for (const word of tiers.words) {
    if (word.kind === "unspoken") continue
    const [left, right] = word.span.map(x)
    const row = lanes.speakers[word.lane].words
    const { top, bottom } = row
    if (word.kind === "estimated") stripes(pen, x, row, word.span, "estimated")
    box(pen, x, row, word.span, word.text, word.kind, `${word.kind === "estimated" ? "italic " : ""}500 15px`)
    if (word.doubtful) pen.fill("doubt", left, bottom - 4, right - left, 4)
    const marks = (word.flagged ? "⚑" : "") + ({ accepted: "✓", manual: "✎" }[word.kind] ?? "")
    pen.text(word.flagged ? "doubt" : word.kind, marks, left + 3, top + 8, { align: "left", room: right - left - 3 })
    if (word.id === cursor?.word && cursor.phone === null) outline(pen, x, row, word.span)
  }
  for (const { span, pinned, lane, phone } of [...tiers.tokens, ...tiers.words]) {
    const row = lanes.speakers[lane][phone === undefined ? "words" : "tokens"]
    for (const [side, time] of span.entries()) if (pinned?.[side]) pin(pen, x(time), row)
  }
  for (const { left, right, word } of unspokenTags(pen, x, tiers.words)) {
    const { top, bottom } = lanes.unspoken
    pen.line("unspoken", x(word.span[0]), lanes.speakers[word.lane].words.top, top + 2, { dash: [2, 2], thickness: 2 })
    pen.fill(
      word.id === cursor?.word ? "selected" : "unspoken",
      left,
      top + 2,
      right - left,
      bottom - top - 4,
      word.id === cursor?.word ? 0.45 : 0.15,
    )
    const width = pen.text("unspoken", word.text, (left + right) / 2, (top + bottom) / 2, { font: "12px" })
    pen.fill("unspoken", (left + right - width) / 2, (top + bottom) / 2, width, 1)
  }
  for (const { name, bottom } of lanes.speakers) if (name !== null) nameTag(pen, name, { top: bottom - 15, bottom })
}

function nameTag(pen, name, { top, bottom }) {
  const write = () => pen.text("paper", name, 6, (top + bottom + 2) / 2, { font: "600 11px", align: "left", room: 160 })
  pen.fill("ink", 0, top + 1, write() + 12, bottom - top - 1, 0.8)
  pen.fill("ink", 0, bottom - 1, pen.width, 1, 0.6) // it closes that speaker's rows
  write()
}

/** Unspoken words have no length, so each run of them is laid out as a row of tags under its place. */
export function unspokenTags(pen, x, words) {
  const tags = words
    .filter((word) => word.kind === "unspoken")
    .map((word) => ({ word, width: 12 + 7 * word.text.length }))
  let reached = -Infinity
  for (const [time, run] of Map.groupBy(tags, (tag) => tag.word.span[0])) {
    const width = run.reduce((sum, tag) => sum + tag.width + 2, 0)
    if (x(time) < 0 || x(time) > pen.width) continue
    reached = Math.max(reached, clamp(x(time) - width / 2, 0, Math.max(pen.width - width, 0)))
    for (const tag of run) {
      Object.assign(tag, { left: reached, right: reached + tag.width })
      reached += tag.width + 2
    }
  }
  return tags.filter((tag) => tag.left !== undefined)
}

export function drawBoundaries(pen, { x, tiers, view }, lanes) {
  if (view[1] - view[0] > pen.width / 25) return // any denser and the lines would hide the sound
  for (const word of tiers.words) {
    if (word.kind === "unspoken") continue
    word.span.forEach((time, edge) => {
      pen.line("boundary", x(time), lanes.wave.top, lanes.speakers[word.lane].words.top, { alpha: 0.45, dash: word.reviewed ? [] : [4, 3] })
      // A wedge two standard deviations wide on each side. Wide ones are fainter, or they would hide the others.
      const reach = x(time + 2 * word.spread[edge]) - x(time)
      if (!reach) return
      const floor = lanes.wave.bottom
      Object.assign(pen.context, { fillStyle: pen.colour("spread"), globalAlpha: clamp(40 / reach, 0.08, 0.55) })
      pen.context.fill(
        new Path2D(`M${x(time) - reach},${floor} L${x(time)},${floor - 14} L${x(time) + reach},${floor}`),
      )
      pen.context.globalAlpha = 1
    })
  }
}

/** The edges inside the selected word, carried up through the sound while one of its phones is in hand. */
export function drawPhoneEdges(pen, { x, tiers, cursor }, lanes) {
  if (!Number.isInteger(cursor?.phone)) return
  for (const { id, phone, span, lane, pinned } of tiers.tokens) {
    if (id !== cursor.word || !phone) continue
    const style = { alpha: 0.6, dash: pinned[0] ? [] : [1, 3] }
    pen.line("boundary", x(span[0]), lanes.wave.top, lanes.speakers[lane].tokens.top, style)
  }
}

/** An arrow from where each boundary was to where it is. */
export function drawMoves(pen, { x, moves }, lanes) {
  for (const [index, [was, now]] of moves.entries()) {
    const [middle, y] = [(x(was) + x(now)) / 2, lanes.wave.top + 12 + 17 * (index % 3)]
    pen.fill(
      "moved",
      Math.min(x(was), x(now)),
      lanes.wave.top,
      Math.abs(x(now) - x(was)),
      lanes.wave.bottom - lanes.wave.top,
      0.18,
    )
    pen.line("moved", x(was), lanes.wave.top, lanes.wave.bottom, { dash: [2, 2] })
    const label = `${now < was ? "← " : ""}${Math.round(Math.abs(now - was) * 1000)} ms${now < was ? "" : " →"}`
    pen.fill("moved", middle - 4 * label.length - 2, y - 8, 8 * label.length + 4, 15)
    pen.text("paper", label, middle, y, { font: "600 11px" })
  }
}
