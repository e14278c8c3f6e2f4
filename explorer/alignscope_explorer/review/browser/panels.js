// The text around the editor: the list at the side, the selected word, menus and the sheet of keys.

import { h } from "ui/element.js"

function cell(value) {
  if (typeof value === "string") return h("td", { title: value.length > 14 ? value : "" }, value)
  if (value.mark) return h("td", { title: value.why }, value.text, value.text && " ", h("mark", {}, value.mark))
  return h("td", { title: value.text }, h("progress", { value: value.done }), h("small", {}, value.text))
}

/** Fills `scroller` with a table. Rows that read as before stay, since a key changes only one or two. */
function showTable(scroller, { columns, rows, current, empty, sorted }, choose, sort) {
  if (!rows.length) return scroller.replaceChildren(h("p", {}, empty))
  const heading = String([columns, sorted])
  if (scroller.firstChild?.heading !== heading) {
    const sortable = (name) => ({ ariaSort: name === sorted ? "other" : "none", onclick: () => sort(name) })
    const names = columns.map((name) => h("th", sorted ? sortable(name) : {}, name))
    scroller.replaceChildren(h("table", { heading }, h("thead", {}, h("tr", {}, names)), h("tbody")))
  }
  const body = scroller.querySelector("tbody")
  body.onclick = (event) => choose(event.target.closest("tr").sectionRowIndex)
  while (body.rows.length > rows.length) body.lastChild.remove()
  rows.forEach((cells, index) => {
    const [row, reads] = [body.rows[index] ?? body.insertRow(), JSON.stringify(cells)]
    if (row.reads !== reads) {
      Object.assign(row, { reads }).replaceChildren(...cells.map(cell))
      row.lastChild.colSpan = columns.length - cells.length + 1
    }
    row.classList.toggle("current", index === current)
  })
  requestAnimationFrame(() => reveal(scroller))
}

function reveal(scroller) {
  const row = scroller.querySelector("tr.current")
  if (!row) return
  const [highest, lowest] = [
    row.offsetTop + 3 * row.offsetHeight - scroller.clientHeight,
    row.offsetTop - 2 * row.offsetHeight,
  ]
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, highest), lowest)
}

export function showList(parent, list, run) {
  if (parent.dataset.list !== list.name) {
    const open = (name) => (name === "search" || name === "compare" ? run(name) : run("show_list", { name }))
    const tab = ([name, title]) => h("button", { ariaPressed: name === list.name, onclick: () => open(name) }, title)
    parent.replaceChildren(h("nav", {}, list.tabs.map(tab)), h("p.caption"), h("div.rows"))
    parent.dataset.list = list.name
  }
  const [, caption, rows] = parent.children
  caption.textContent = list.caption
  const choose = (index) => run("row", { index: list.indices[index] })
  showTable(rows, list, choose, (column) => run("sort_files", { column }))
}

export function showDetails(parent, details, run) {
  if (!details) return parent.replaceChildren()
  const word = ({ id, speaker, text, after, kind, current }) => [
    speaker && h("small", {}, `${speaker}: `),
    h(`span.${kind}.${current ? "current" : ""}`, { onclick: () => run("select", { id, play: true }) }, text),
    after,
  ]
  const fact = ([name, value]) => h("span.fact", {}, h("small", {}, name), value)
  parent.replaceChildren(
    h(
      "div.facts",
      {},
      h("strong.word", {}, details.text),
      h(`span.chip.${details.kind}`, {}, details.status),
      details.facts.map(fact),
    ),
    h("p.context", { dir: "auto" }, details.context.flatMap(word)),
  )
}

export function showMenu(parent, menu, run) {
  parent.hidden = !menu
  if (!menu) return parent.replaceChildren()
  const rows = h("div.rows")
  showTable(rows, { ...menu, current: menu.index }, (index) => run("choose", { index }))
  const button = (label, command) => h("button", { onclick: () => run(command) }, label)
  parent.replaceChildren(
    h("h2", {}, menu.title),
    h("p.caption", {}, menu.caption),
    rows,
    h("footer", {}, menu.action && button(`${menu.action} (Enter)`, "accept"), button("Close (Esc)", "dismiss")),
  )
}

const MOUSE = [
  ["Drag", "Move a boundary, or sweep a selection"],
  ["Shift+drag", "Split a shared boundary"],
  ["Click", "Select and play a word or phone, or mark a time"],
  ["Double click", "Change the word or phone"],
  ["Wheel", "Scroll; with Ctrl, zoom"],
].map(([name, help]) => ({ group: "Mouse", shown: [name], help }))

export function keySheet(keys) {
  const line = (key) =>
    h(
      "div",
      {},
      h(
        "dt",
        {},
        key.shown.map((name) => h("kbd", {}, name)),
      ),
      h("dd", {}, key.help),
    )
  const sections = [...Map.groupBy([...keys, ...MOUSE], (key) => key.group)].map(([group, members]) =>
    h("section", {}, h("h2", {}, group), h("dl", {}, members.map(line))),
  )
  return h("div.sheet", { hidden: true, role: "dialog", ariaLabel: "Keys" }, h("div", {}, sections))
}

export function legend() {
  const kinds = {
    aligned: "aligned",
    estimated: "estimated",
    manual: "✎ manual",
    accepted: "✓ accepted",
    unspoken: "unspoken",
    heard: "untranscribed",
  }
  return h(
    "div.legend",
    {},
    Object.entries(kinds).map(([kind, name]) => h(`span.chip.${kind}`, {}, name)),
    h("span", {}, h("b.doubt", {}, "▬"), " doubtful"),
    h("span", {}, h("b.pin", {}, "▼"), " placed by hand"),
    h("span", {}, h("b.spread", {}, "▲"), " uncertainty"),
  )
}
