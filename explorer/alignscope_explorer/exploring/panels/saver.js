export function render({model}) {
  model.on("msg:custom", ({name, content}) => {
    const link = document.createElement("a")
    link.href = URL.createObjectURL(new Blob([content]))
    link.download = name
    link.click()
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000)
  })
  return document.createElement("span")
}
