// The parts of one recording that the browser holds: tiles of samples with their spectrogram, fetched as needed.

const KEPT_TILES = 96

function join(tiles, first, stop) {
  const samples = new Float32Array(stop - first)
  for (const tile of tiles) {
    samples.set(
      tile.samples.subarray(Math.max(first - tile.first, 0), stop - tile.first),
      Math.max(tile.first - first, 0),
    )
  }
  return samples
}

export class Sound {
  #requests = new Map() // in order of last use
  #tiles = new Map()
  #outline
  envelope = null

  constructor(recording, link, onArrival) {
    Object.assign(this, recording, { link, onArrival })
  }

  sampleAt(seconds) {
    return Math.min(Math.max(Math.round(seconds * this.rate), 0), this.length)
  }

  /** Asks for the tiles under [start, end] seconds. */
  load(start, end) {
    return this.#load(this.sampleAt(start), this.sampleAt(end))
  }

  /** The peaks of the whole recording, for windows too wide for tiles. */
  loadEnvelope() {
    this.#outline ??= this.link.ask("envelope", { recording: this.key }).then((peaks) => {
      this.envelope = new Uint8Array(peaks)
      this.onArrival()
    })
    return this.#outline
  }

  tile(index) {
    return this.#tiles.get(index)
  }

  /** Samples [first, stop), exactly. */
  async samples(first, stop) {
    return join(await this.#load(first, stop), first, stop)
  }

  /** The same without waiting: what has not arrived is silent. */
  samplesAtHand(first, stop) {
    return join(this.tilesAtHand(first, stop), first, stop)
  }

  tilesAtHand(first, stop) {
    return [...this.#tiles.values()].filter((tile) => tile.first < stop && first < tile.first + this.tileLength)
  }

  #load(first, stop) {
    const wanted = []
    for (let index = Math.floor(first / this.tileLength); index * this.tileLength < stop; index++) {
      const request = this.#requests.get(index) ?? this.#fetch(index)
      this.#requests.delete(index)
      this.#requests.set(index, request)
      wanted.push(request)
    }
    for (const index of [...this.#requests.keys()].slice(0, -KEPT_TILES)) {
      this.#requests.delete(index)
      this.#tiles.delete(index)
    }
    return Promise.all(wanted)
  }

  async #fetch(index) {
    try {
      const { samples, spectrum } = await this.link.ask("tile", { recording: this.key, index })
      const tile = {
        first: index * this.tileLength,
        samples: new Float32Array(samples),
        spectrum: new Uint8Array(spectrum),
      }
      if (this.#requests.has(index)) this.#tiles.set(index, tile)
      this.onArrival()
      return tile
    } catch (error) {
      this.#requests.delete(index)
      throw error
    }
  }
}
