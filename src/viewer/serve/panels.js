// Shows the status of status.rs. Whatever the server says becomes text, never markup.

export const byId = (id) => document.getElementById(id);

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function styled(tag, property, value) {
  const made = element(tag);
  made.style.setProperty(property, value);
  return made;
}

const tableRow = (cells) => element("tr", ...cells.map((cell) => element("td", cell)));
const figure = (name, value, ...more) => element("div", element("span", name), ...more, element("span", value));

export function setUp({ views, help }) {
  for (const [name, title] of views) {
    byId("views").appendChild(element("button", title)).dataset.view = name;
  }
  byId("controls").append(...help.map(tableRow));
  for (const control of document.querySelectorAll("[data-key]")) {
    control.title = `Key: ${control.dataset.key}`;
  }
}

export function tell(notice) {
  byId("notice").hidden = !notice;
  byId("notice").textContent = notice?.text ?? "";
  byId("notice").classList.toggle("error", Boolean(notice?.is_error));
}

// A control that the user holds is ahead of the server.
function setValues(values) {
  for (const [id, value] of Object.entries(values)) {
    if (!byId(id).matches(byId(id).type === "range" ? ":active" : ":focus")) byId(id).value = value;
  }
}

function showTimeline({ range: [min, max], frame, rate, playing, looping, rest_pose }) {
  Object.assign(byId("scrub"), { min, max });
  byId("first").textContent = min;
  byId("last").textContent = max;
  byId("play").textContent = playing ? "Pause" : "Play";
  byId("loop").checked = looping;
  byId("rest").checked = rest_pose;
  setValues({ scrub: frame, frame: frame.toFixed(1), rate });
}

function showLook({ style, styles, window, density }) {
  byId("style").hidden = style === null;
  if (byId("style").length === 0) byId("style").append(...styles.map((name) => new Option(name, name)));
  const short = (number) => Number(number.toPrecision(4));
  setValues({ style, density: short(density), "density-slider": Math.log10(density) });
  byId("window").hidden = !window;
  if (!window) return;
  const { level, width, levels, widest } = window;
  Object.assign(byId("level-slider"), { min: levels[0], max: levels[1] });
  Object.assign(byId("width-slider"), { min: 0, max: widest });
  setValues({ level: short(level), width: short(width), "level-slider": level, "width-slider": width });
}

function showClips({ clips, clip }) {
  byId("clips").hidden = clips.length === 0;
  if (byId("clip").length === 0) byId("clip").append(...clips.map((name) => new Option(name, name)));
  setValues({ clip: clips[clip] });
}

function showFigures({ stages, figures }) {
  const total = stages.reduce((sum, [, ms]) => sum + ms, 0);
  const time = (ms) => `${ms.toFixed(2)} ms`;
  const bar = (ms) => styled("i", "--share", `${(100 * ms) / (total || 1)}%`);
  const rows = stages.map(([stage, ms]) => figure(stage, time(ms), bar(ms)));
  byId("stages").replaceChildren(...rows, figure("all stages", time(total)));
  byId("figures").replaceChildren(...figures.map(([name, value]) => figure(name, value)));
}

function showView({ view, caption, legend }) {
  for (const button of byId("views").children) {
    button.setAttribute("aria-pressed", button.dataset.view === view);
  }
  byId("caption").textContent = caption;
  const swatch = ([label, color]) => element("span", styled("i", "background", `rgb(${color})`), label);
  byId("swatches").replaceChildren(...legend.map(swatch));
}

function showInspection({ at: [x, y], heading, columns, rows }) {
  Object.assign(byId("marker").style, { left: `${100 * x}%`, top: `${100 * y}%` });
  byId("heading").textContent = heading;
  byId("segments").replaceChildren(...(rows.length > 0 ? [columns, ...rows] : []).map(tableRow));
}

export function show(status) {
  document.title = `${status.title} – shellvox`;
  byId("title").textContent = status.title;
  byId("summary").textContent = status.summary;
  byId("orthographic").checked = status.orthographic;
  byId("lit").checked = status.lit;
  byId("shadows").checked = status.shadows;
  byId("ground").checked = status.ground;
  byId("cubes").checked = status.cubes;
  byId("side").hidden = !status.shows_panels;
  byId("timeline").hidden = !(status.shows_panels && status.timeline);
  byId("legend").hidden = !status.shows_panels || status.view === "model";
  byId("help").hidden = !status.shows_help;
  byId("inspection").hidden = byId("marker").hidden = !status.inspection;
  if (status.timeline) showTimeline(status.timeline);
  if (status.inspection) showInspection(status.inspection);
  showClips(status);
  showLook(status.look);
  showView(status);
  showFigures(status);
  tell(status.notice);
  byId("picture").setAttribute("aria-busy", !status.sharp);
}
