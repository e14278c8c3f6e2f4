// Slower speech at the same pitch, by waveform-similarity overlap-add (WSOLA).

const GRAIN_SECONDS = 0.03
const SEARCH_SECONDS = 0.007 // half the period of a very low voice

export function stretch(samples, rate, speed) {
  const half = Math.round((GRAIN_SECONDS * rate) / 2)
  const reach = Math.round(SEARCH_SECONDS * rate)
  const stride = Math.ceil(rate / 8000)
  // Silence on both sides, so that no grain brings in sound from outside the span.
  const margin = 2 * half + reach
  const source = new Float32Array(samples.length + 3 * margin)
  source.set(samples, margin)
  const slowed = new Float32Array(Math.round(samples.length / speed))
  let previous = margin - 2 * half
  for (let at = -half; at < slowed.length; at += half) {
    const due = margin + Math.round((at + half) * speed) - half
    let [chosen, best] = [due, 0]
    for (let from = due - reach; from <= due + reach; from += stride) {
      let likeness = 0
      for (let i = 0; i < half; i += stride) likeness += source[from + i] * source[previous + half + i]
      if (likeness > best) [chosen, best] = [from, likeness]
    }
    for (let i = Math.max(-at, 0); i < 2 * half && at + i < slowed.length; i++) {
      slowed[at + i] += source[chosen + i] * Math.sin((Math.PI * i) / (2 * half)) ** 2
    }
    previous = chosen
  }
  return slowed
}
