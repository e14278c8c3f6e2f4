export function render({model}) {
  const box = document.createElement("div")
  box.className = "box"
  const code = box.appendChild(document.createElement("pre"))
  const button = box.appendChild(document.createElement("button"))

  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(model.text)
      button.textContent = "Copied"
    } catch {
      // Only a page from this machine, or over HTTPS, has a clipboard.
      getSelection().selectAllChildren(code)
      button.textContent = "Selected: press Ctrl+C"
    }
  }

  function draw() {
    code.textContent = model.text
    button.textContent = model.verb
    box.hidden = !model.text
  }

  model.on("text", draw)
  draw()
  return box
}
