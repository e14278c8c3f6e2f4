/** An element, from "tag.class". Children are nodes or plain text, so a user's words never become markup. */
export function h(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".")
  const element = Object.assign(document.createElement(tag), properties)
  element.classList.add(...classes.filter(Boolean))
  element.append(...children.flat().filter((child) => child || child === 0))
  return element
}
