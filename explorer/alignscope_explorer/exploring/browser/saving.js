// The pictures, one above the other, as a PNG file at the screen's resolution.

export function savePicture(plots, name, paper) {
  const layers = plots.map((plot) => plot.export("png").canvas)
  const canvas = document.createElement("canvas")
  canvas.width = Math.max(...layers.map((layer) => layer.width))
  canvas.height = layers.reduce((sum, layer) => sum + layer.height, 0)
  const context = canvas.getContext("2d")
  context.fillStyle = paper
  context.fillRect(0, 0, canvas.width, canvas.height)
  for (const layer of layers) {
    context.drawImage(layer, 0, 0)
    context.translate(0, layer.height)
  }
  Object.assign(document.createElement("a"), { href: canvas.toDataURL("image/png"), download: name }).click()
}
