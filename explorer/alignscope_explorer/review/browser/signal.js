// Draws the sound: the time ruler, the waveform and the spectrogram.

import { clock } from "review/dom.js"

export const DETAIL_SECONDS = 30 // wider windows show only the envelope
const LEVELS_SHOWN = 110 // 55 dB below the window's loudest point, in the tiles' steps of half a decibel

export function drawRuler(pen, { view, x }, { top, bottom }) {
  const least = ((view[1] - view[0]) * 80) / pen.width
  const steps = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800]
  const step = steps.find((seconds) => seconds >= least) ?? 3600
  for (let tick = Math.ceil(view[0] / step); tick * step <= view[1]; tick++) {
    const label = clock(tick * step, Math.max(0, Math.ceil(-Math.log10(step) - 1e-9)))
    pen.line("faint", x(tick * step), bottom - 5, bottom)
    pen.text("faint", label, x(tick * step) + 4, (top + bottom) / 2, { align: "left" })
  }
}

export function drawWave(pen, { view, sound }, { top, bottom }) {
  const columns = Math.ceil(pen.width)
  const [lows, highs] = [new Float32Array(columns), new Float32Array(columns)]
  const detailed = view[1] - view[0] <= DETAIL_SECONDS
  if (!detailed && !sound.envelope) return
  const rate = detailed ? sound.rate : sound.envelope.length / sound.duration
  const first = detailed ? Math.floor(view[0] * rate) : 0
  const values = detailed ? sound.samplesAtHand(first, Math.ceil(view[1] * rate) + 2) : sound.envelope
  const between = (at) => (values[Math.floor(at)] ?? 0) * (1 - (at % 1)) + (values[Math.floor(at) + 1] ?? 0) * (at % 1)
  const step = ((view[1] - view[0]) * rate) / pen.width
  let peak = 1e-3
  for (let column = 0; column < columns; column++) {
    const from = view[0] * rate - first + column * step
    let low = Math.min(between(from), between(from + step))
    let high = Math.max(between(from), between(from + step))
    for (let index = Math.ceil(from), stop = Math.min(from + step, values.length); index < stop; index++) {
      if (values[index] < low) low = values[index]
      if (values[index] > high) high = values[index]
    }
    lows[column] = detailed ? low : -high
    highs[column] = high
    peak = Math.max(peak, high, -low)
  }
  const [middle, scale] = [(top + bottom) / 2, (bottom - top - 8) / 2 / peak]
  pen.fill("rule", 0, middle, pen.width, 1)
  pen.context.fillStyle = pen.colour("wave")
  lows.forEach((low, column) => {
    pen.context.fillRect(column, middle - highs[column] * scale, 1, Math.max((highs[column] - low) * scale, 1))
  })
}

export function drawSpectrogram(pen, { view, sound, x }, { top, bottom }) {
  if (view[1] - view[0] > DETAIL_SECONDS) {
    pen.text("faint", `Zoom in to ${DETAIL_SECONDS} s or less for the spectrogram`, 12, top + 16, {
      font: "13px",
      align: "left",
    })
    return
  }
  const { bins, hop, rate, tileLength, ceiling } = sound
  const [first, stop] = [Math.floor((view[0] * rate) / hop), Math.ceil((view[1] * rate) / hop) + 1]
  const columns = Math.min(stop - first, Math.ceil(pen.width))
  const frameAt = (column) => first + Math.floor((column * (stop - first)) / columns)
  const levels = new Uint8Array(columns * bins)
  let loudest = LEVELS_SHOWN
  for (let column = 0; column < columns; column++) {
    // The loudest of the frames under a pixel, or a short burst could fall between two pixels.
    for (let frame = frameAt(column); frame < frameAt(column + 1); frame++) {
      const spectrum = sound.tile(Math.floor((frame * hop) / tileLength))?.spectrum
      const offset = (((frame * hop) % tileLength) / hop) * bins
      for (let bin = 0; spectrum && bin < bins; bin++) {
        const [level, pixel] = [spectrum[offset + bin], (bins - 1 - bin) * columns + column]
        if (level > levels[pixel]) levels[pixel] = level
        if (level > loudest) loudest = level
      }
    }
  }
  // The ink's opacity carries the level, so one picture suits both themes.
  const picture = new ImageData(columns, bins)
  const opacity = Uint8ClampedArray.from(
    { length: 256 },
    (_, level) => 255 * Math.max(1 + (level - loudest) / LEVELS_SHOWN, 0) ** 1.3,
  )
  for (let pixel = 0; pixel < levels.length; pixel++) picture.data[4 * pixel + 3] = opacity[levels[pixel]]
  const layer = new OffscreenCanvas(columns, bins).getContext("2d")
  layer.putImageData(picture, 0, 0)
  Object.assign(layer, { globalCompositeOperation: "source-in", fillStyle: pen.colour("spectrum") })
  layer.fillRect(0, 0, columns, bins)
  // A frame is centred on its time.
  const [left, right] = [x(((first - 0.5) * hop) / rate), x(((stop - 0.5) * hop) / rate)]
  pen.context.drawImage(layer.canvas, left, top, right - left, bottom - top)
  for (let hertz = 1000; hertz < ceiling - 400; hertz += ceiling > 5000 ? 2000 : 1000) {
    const y = bottom - ((bottom - top) * hertz) / ceiling
    pen.fill("paper", 0, y - 7, 36, 14, 0.75)
    pen.text("faint", `${hertz / 1000} kHz`, 3, y, { align: "left", font: "10px" })
  }
}

export function drawEnvelope(pen, envelope) {
  const { width, height } = pen
  for (let column = 0; column < width; column++) {
    const [from, to] = [column, column + 1].map((at) => Math.floor((at / width) * envelope.length))
    const part = envelope.subarray(from, Math.max(to, from + 1))
    const size = Math.sqrt(part.reduce((sum, peak) => sum + peak, 0) / part.length / 255) * (height - 14)
    pen.fill("wave", column, (height - size) / 2, 1, size, 0.4)
  }
}
