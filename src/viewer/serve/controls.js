// Draws the controls that controls.rs lays out. Whatever the server says becomes text, never markup.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// These two pass on what the user enters, and return a function that shows the server's value. A control that the user
// holds is ahead of the server.

export function track(input, enter) {
  input.oninput = () => enter(input.valueAsNumber);
  return (value) => {
    if (!input.matches(":active")) input.value = value;
  };
}

// What is not a number gives way to the last good one.
export function numberField(input, enter) {
  let good = "";
  const restore = () => (input.value = good);
  input.onchange = () => {
    if (Number.isFinite(input.valueAsNumber)) enter((good = input.valueAsNumber));
  };
  input.onblur = restore;
  input.onkeydown = ({ key }) => {
    if (key === "Escape") restore();
    if (key === "Escape" || key === "Enter") input.blur();
  };
  return (value) => {
    good = value;
    if (document.activeElement !== input) restore();
  };
}

// Each kind of control returns its element, and a function that shows a later state of it.

function button({ label, key, is_on }) {
  const input = is_on === null ? element("button", {}, label) : element("input", { type: "checkbox" });
  input.dataset.key = key;
  input.title = `Key: ${key}`;
  return [is_on === null ? input : element("label", {}, input, label), (now) => (input.checked = now.is_on)];
}

function buttons(control) {
  const made = control.buttons.map(button);
  const className = control.buttons[0].is_on === null ? "row" : "row switches";
  const row = element("div", { className }, ...made.map(([node]) => node));
  return [row, (now) => made.forEach(([, update], index) => update(now.buttons[index]))];
}

function list({ name, choices, disabled, is_open }, set) {
  if (is_open) {
    const items = choices.map(([value, label]) => {
      const title = disabled[value] ?? "";
      return element("button", { value, title, disabled: title !== "", onclick: () => set(value) }, label);
    });
    const update = (now) => items.forEach((item) => item.setAttribute("aria-pressed", item.value === now.value));
    return [element("div", { className: "list" }, ...items), update];
  }
  const options = choices.map(([value, title]) => new Option(title, value));
  const select = element("select", { name, ariaLabel: name }, ...options);
  select.onchange = () => set(select.value);
  // Any assignment would disturb a list that is open.
  const update = ({ value }) => {
    if (select.value !== value) select.value = value;
  };
  return [select, update];
}

function slider({ name, label, range, is_logarithmic }, set) {
  const toTrack = is_logarithmic ? Math.log10 : Number;
  const fromTrack = is_logarithmic ? (power) => 10 ** power : Number;
  const [min, max] = range.map(toTrack);
  const slide = element("input", { type: "range", step: "any", min, max });
  const field = element("input", { type: "number", step: "any", name, ariaLabel: label });
  const showOnTrack = track(slide, (position) => set(fromTrack(position)));
  const showInField = numberField(field, set);
  const update = ({ value }) => {
    showOnTrack(toTrack(value));
    showInField(Number(value.toPrecision(4)));
  };
  return [element("label", { className: "slider" }, label, slide, field), update];
}

function part({ key, label }, send) {
  const input = element("input", { type: "checkbox", name: "part", value: key });
  input.onchange = () => send({ do: "set", name: input.checked ? "show" : "hide", value: key });
  const row = element("div", { className: "row switches" }, element("label", {}, input, label));
  return [row, (now) => (input.checked = now.is_on)];
}

// Returns a function that shows a list of controls in `parent`. They are made again only if more than values change.
export function controlsIn(parent, send, figures) {
  const heading = ({ text }) => [element("h2", {}, text)];
  const note = ({ text }) => [element("p", { className: "note" }, text)];
  const tick = (control) => part(control, send);
  const kinds = { heading, note, buttons, list, slider, part: tick, figures: () => [figures] };
  let layout = "";
  let made = [];
  return (controls) => {
    const wanted = JSON.stringify(controls, (key, value) => (key === "value" || key === "is_on" ? null : value));
    if (wanted !== layout) {
      layout = wanted;
      const setter = (name) => (value) => send({ do: "set", name, value: String(value) });
      made = controls.map((control) => kinds[control.is](control, setter(control.name)));
      parent.replaceChildren(...made.map(([node]) => node));
    }
    made.forEach(([, update], index) => update?.(controls[index]));
  };
}
