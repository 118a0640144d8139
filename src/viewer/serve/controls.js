// Draws the controls that controls.rs lays out. Whatever the server says becomes text, never markup.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A field that the user holds is ahead of the server.
export function setValue(field, value) {
  if (!field.matches(field.type === "range" ? ":active" : ":focus")) field.value = value;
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

function list({ name, choices, is_open }, set) {
  if (is_open) {
    const items = choices.map(([value, title]) => element("button", { value, onclick: () => set(value) }, title));
    const update = (now) => items.forEach((item) => item.setAttribute("aria-pressed", item.value === now.value));
    return [element("div", { className: "list" }, ...items), update];
  }
  const options = choices.map(([value, title]) => new Option(title, value));
  const select = element("select", { name, ariaLabel: name }, ...options);
  select.onchange = () => {
    set(select.value);
    select.blur();
  };
  return [select, (now) => setValue(select, now.value)];
}

function slider({ name, label, range, is_logarithmic }, set) {
  const toTrack = is_logarithmic ? Math.log10 : Number;
  const fromTrack = is_logarithmic ? (power) => 10 ** power : Number;
  const [min, max] = range.map(toTrack);
  const track = element("input", { type: "range", step: "any", min, max });
  const number = element("input", { type: "number", step: "any", name });
  track.oninput = () => set(fromTrack(track.valueAsNumber));
  number.onchange = () => {
    set(number.value);
    number.blur();
  };
  const update = ({ value }) => {
    setValue(track, toTrack(value));
    setValue(number, Number(value.toPrecision(4)));
  };
  return [element("label", { className: "slider" }, label, track, number), update];
}

function part({ key, label }, send) {
  const input = element("input", { type: "checkbox", name: "part", value: key });
  input.onchange = () => {
    send({ do: "set", name: input.checked ? "show" : "hide", value: key });
    input.blur();
  };
  const row = element("div", { className: "row switches" }, element("label", {}, input, label));
  return [row, (now) => (input.checked = now.is_on)];
}

// Returns a function that shows a list of controls in `parent`. They are made again only if more than values change.
export function controlsIn(parent, send, figures) {
  const heading = ({ text }) => [element("h2", {}, text)];
  const kinds = { heading, buttons, list, slider, part: (control) => part(control, send), figures: () => [figures] };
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
