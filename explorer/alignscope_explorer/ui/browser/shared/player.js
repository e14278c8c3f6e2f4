// Playback. Each buffer holds just the samples asked for, so no timer decides where the sound stops.

import { stretch } from "ui/stretch.js"

const PIECE_SECONDS = 8 // a long span is fetched and scheduled piece by piece
const LOOP_PAUSE_SECONDS = 0.35

export class Player {
  #run = null
  loop = false
  speed = 1

  constructor(onChange) {
    this.onChange = onChange
  }

  get playing() {
    return this.#run !== null
  }

  /** The time in the recording that is sounding now, or null. */
  get position() {
    const now = this.context?.currentTime - (this.context?.outputLatency ?? 0)
    const piece = this.#run?.pieces.find(({ begins, ends }) => begins <= now && now < ends)
    return piece ? piece.time + (now - piece.begins) * this.#run.speed : null
  }

  /** Opening the device takes a while, so it is done before the first sound is wanted. */
  prepare(rate) {
    if (this.context?.sampleRate === rate) return
    this.close()
    this.context = new AudioContext({ sampleRate: rate, latencyHint: "interactive" })
  }

  async play(sound, [start, end]) {
    this.stop()
    const [first, stop] = [sound.sampleAt(start), sound.sampleAt(end)]
    if (stop <= first) return
    const run = (this.#run = { pieces: [], speed: this.speed, ends: 0 })
    this.context.resume()
    this.onChange()
    try {
      do {
        for (let from = first; from < stop && this.#run === run; from += PIECE_SECONDS * sound.rate) {
          const samples = await sound.samples(from, Math.min(from + PIECE_SECONDS * sound.rate, stop))
          if (this.#run !== run) return
          this.#schedule(run, samples, from / sound.rate)
          await run.pieces.at(-2)?.finished
        }
        await run.pieces.at(-1).finished
        run.ends += LOOP_PAUSE_SECONDS
      } while (this.loop && this.#run === run)
    } finally {
      if (this.#run === run) this.stop()
    }
  }

  stop() {
    for (const { source } of this.#run?.pieces ?? []) source.stop()
    this.#run = null
    this.onChange()
  }

  close() {
    this.stop()
    this.context?.close()
  }

  #schedule(run, samples, time) {
    const { sampleRate, currentTime, destination } = this.context
    const heard = run.speed === 1 ? samples : stretch(samples, sampleRate, run.speed)
    const buffer = new AudioBuffer({ length: heard.length, sampleRate })
    buffer.copyToChannel(heard, 0)
    const source = new AudioBufferSourceNode(this.context, { buffer })
    source.connect(destination)
    const begins = Math.max(run.ends, currentTime)
    run.ends = begins + buffer.duration
    source.start(begins)
    const finished = new Promise((resolve) => (source.onended = resolve))
    run.pieces = [...run.pieces.slice(-1), { source, time, begins, ends: run.ends, finished }]
  }
}
