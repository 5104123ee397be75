// A box for each text's label. Keys and focus cannot wait for a round trip, so they are handled here.
// What is typed stays in the tab's storage until Python has answered, so a reload sends it again.
const PATIENCE = 4000

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties)
  element.append(...children)
  return element
}

export function render({model}) {
  const unsent = () => JSON.parse(sessionStorage.getItem(model.store) ?? "{}")
  const note = (key, label) => sessionStorage.setItem(model.store, JSON.stringify({...unsent(), [key]: label}))
  const list = make("ol"), shown = new Map()
  const quick = make("input", {type: "checkbox", checked: true})
  const keyed = new Map(model.choices.filter(([key]) => key))

  function say(key, words, look) {
    if (shown.has(key)) Object.assign(shown.get(key).status, {textContent: words, className: look})
  }
  function send(key, label) {
    note(key, label)
    if (shown.has(key)) shown.get(key).box.value = shown.get(key).sent = label
    say(key, "Saving…", "")
    model.send_msg({key, label})
    setTimeout(() => unsent()[key] === label && say(key, "Not saved yet: no answer. Keep this tab open.", "problem"), PATIENCE)
  }
  model.on("msg:custom", ({rows, key, label, problem}) => {
    if (rows) return start(rows)
    if (unsent()[key] !== label) return
    note(key, undefined)
    say(key, problem || (label.trim() ? "Saved" : "Removed"), problem ? "problem" : "saved")
  })

  function row({key, name, text, label}) {
    const box = make("input", {value: label, ariaLabel: `Label of ${name}`, placeholder: model.hint})
    const status = make("output", label ? {textContent: "Saved", className: "saved"} : {})
    const own = {box, status, sent: label}
    function enter(value) {
      if (value !== own.sent) send(key, value)
      const next = item.nextSibling ?? item
      list.scrollTop = item.offsetTop
      next.querySelector("input").focus()
    }
    const buttons = model.choices.map(([shortcut, choice]) => make(
      "button", {onclick: () => enter(choice)},
      ...(shortcut && shortcut !== choice ? [make("kbd", {textContent: shortcut})] : []), choice,
    ))
    box.onkeydown = event => {
      const choice = quick.checked && !(event.ctrlKey || event.metaKey || event.altKey) && keyed.get(event.key)
      if (!choice && event.key !== "Enter" || event.isComposing) return
      event.preventDefault()
      if (!event.repeat) enter(choice || box.value)
    }
    box.oninput = () => { note(key, box.value); say(key, "Press Enter to save", "") }
    box.onblur = () => { if (box.isConnected && key in unsent() && status.textContent !== "Saving…") send(key, box.value) }
    box.onfocus = () => box.select()
    const remove = make("button", {textContent: "Remove", className: "remove", onclick: () => send(key, "")})
    const item = make(
      "li", {}, make("p", {textContent: text, tabIndex: -1}),
      make("div", {}, make("small", {textContent: name}), box, ...buttons, remove, status),
    )
    shown.set(key, own)
    return item
  }

  function start(rows) {
    list.replaceChildren(...rows.map(row))
    for (const [key, label] of Object.entries(unsent())) send(key, label)
    const first = [...shown.values()].find(({box}) => !box.value)?.box
    if (first) list.scrollTop = first.closest("li").offsetTop
    first?.focus({preventScroll: true})
  }

  model.send_msg({})
  const keys = make("label", {hidden: !keyed.size}, quick, ` One key (${[...keyed.keys()].join(" ")}) labels a text and goes to the next`)
  return make("div", {}, keys, list)
}
