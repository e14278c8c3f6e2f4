// Who is logged in, and the way out. Names are set as text.

function keepCookie(cookie) {
  const [pair] = cookie.split(";")
  const known = document.cookie.split("; ").find((other) => other.startsWith(`${pair.split("=")[0]}=`))
  // Two first visits at once are given two secrets, and only one can be kept.
  if (known && known !== pair && known.length === pair.length && /=[0-9a-f]+$/.test(known)) location.reload()
  else document.cookie = cookie
}

export function render({ model }) {
  if (model.cookie) keepCookie(model.cookie)
  const box = Object.assign(document.createElement("div"), { className: "account" })
  const add = (tag, properties) => box.appendChild(Object.assign(document.createElement(tag), properties))
  if (model.note) add("span", { className: "note", textContent: model.note, title: model.note })
  if (model.user) add("span", { className: "user", textContent: model.user, title: `Logged in as ${model.user}` })
  if (model.logout_url) {
    const link = add("a", { href: `.${model.logout_url}`, textContent: "Log out" })
    link.onclick = () => (link.search = new URLSearchParams({ next: location.search }))
  }
  return box
}
