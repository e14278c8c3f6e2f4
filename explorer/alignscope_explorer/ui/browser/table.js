// Cells are set as text, never as markup: they hold the user's words.

export function render({model}) {
  const table = document.createElement("table")

  function row(cells, tag) {
    const element = document.createElement("tr")
    cells.forEach((text, column) => {
      const cell = element.appendChild(document.createElement(tag))
      cell.textContent = text
      cell.classList.toggle("number", model.numeric.includes(column))
    })
    return element
  }

  function draw() {
    table.replaceChildren()
    if (model.rows.length === 0) return
    table.createTHead().append(row(model.header, "th"))
    table.createTBody().append(...model.rows.map((cells, index) => {
      const element = row(cells, "td")
      if (model.selectable) {
        element.tabIndex = 0
        element.onclick = () => (model.selected = model.selected === index ? null : index)
        element.onkeydown = ({key}) => key === "Enter" && element.click()
      }
      return element
    }))
    highlight()
  }

  function highlight() {
    table.querySelectorAll("tbody tr").forEach((element, index) => (element.ariaSelected = index === model.selected))
  }

  model.on(["header", "rows"], draw)
  model.on("selected", highlight)
  draw()
  return table
}
