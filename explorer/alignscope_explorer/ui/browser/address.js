// Keeps the address bar equal to the page's state. Another tab or recording is a step that Back undoes; a drag is not.

const REST_MS = 120 // browsers limit how often the address may change

export function render({ model }) {
  const step = (query) => ["view", "recording"].map((name) => new URLSearchParams(query).get(name))
  let timer
  const write = () => {
    const [was, is] = [location.search, model.query].map(step)
    const isStep = was.some((value, index) => value !== null && value !== is[index])
    history[isStep ? "pushState" : "replaceState"](null, "", `?${model.query}`)
  }
  const soon = () => {
    clearTimeout(timer)
    timer = setTimeout(write, REST_MS)
  }
  const travel = () => {
    clearTimeout(timer)
    model.send_msg(location.search)
  }
  model.on("query", soon)
  addEventListener("popstate", travel)
  model.on("remove", () => removeEventListener("popstate", travel))
  soon()
}
