// Shows the status of status.rs. Whatever the server says becomes text, never markup.

import { controlsIn, element, numberField, track } from "./controls.js";

export const byId = (id) => document.getElementById(id);

function styled(tag, property, value) {
  const made = element(tag);
  made.style.setProperty(property, value);
  return made;
}

const plain = (tag, ...children) => element(tag, {}, ...children);
const tableRow = (cells) => plain("tr", ...cells.map((cell) => plain("td", cell)));
const figure = (name, value, ...more) => plain("div", plain("span", name), ...more, plain("span", value));

let showPanel, showToolbar, showSwitches, showOnScrub, showFrame, showRate;

export function setUp({ help, dismiss_key }, send) {
  byId("controls").append(...help.map(tableRow));
  byId("notice").dataset.key = byId("help").dataset.key = dismiss_key;
  showPanel = controlsIn(byId("panel"), send, byId("meters"));
  showToolbar = controlsIn(byId("toolbar"), send);
  showSwitches = controlsIn(byId("switches"), send);
  const seek = (frame) => send({ do: "seek", frame });
  showOnScrub = track(byId("scrub"), seek);
  showFrame = numberField(byId("frame"), seek);
  showRate = numberField(byId("rate"), (fps) => send({ do: "rate", fps }));
}

function showNotice(notice) {
  byId("notice").hidden = !notice;
  byId("notice").textContent = notice?.text ?? "";
  byId("notice").classList.toggle("error", Boolean(notice?.is_error));
}

function showTimeline({ range: [min, max], frame, rate, play, switches }) {
  Object.assign(byId("scrub"), { min, max });
  byId("first").textContent = min;
  byId("last").textContent = max;
  Object.assign(byId("play"), { textContent: play.label, title: `Key: ${play.key}` }).dataset.key = play.key;
  showSwitches([{ is: "buttons", buttons: switches }]);
  showOnScrub(frame);
  showFrame(frame);
  showRate(rate);
}

function showFigures({ stages, figures }) {
  const total = stages.reduce((sum, [, ms]) => sum + ms, 0);
  const time = (ms) => `${ms.toFixed(2)} ms`;
  const bar = (ms) => styled("i", "--share", `${(100 * ms) / (total || 1)}%`);
  const rows = stages.map(([stage, ms]) => figure(stage, time(ms), bar(ms)));
  byId("stages").replaceChildren(...rows, figure("all stages", time(total)));
  byId("figures").replaceChildren(...figures.map(([name, value]) => figure(name, value)));
}

function showLegend({ caption, swatches }) {
  byId("caption").textContent = caption;
  const swatch = ([label, color]) => plain("span", styled("i", "background", `rgb(${color})`), label);
  byId("swatches").replaceChildren(...swatches.map(swatch));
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
  byId("side").hidden = !status.shows_panels;
  byId("timeline").hidden = !(status.shows_panels && status.timeline);
  byId("legend").hidden = !(status.shows_panels && status.legend);
  byId("help").hidden = !status.shows_help;
  byId("inspection").hidden = byId("marker").hidden = !status.inspection;
  if (status.timeline) showTimeline(status.timeline);
  if (status.inspection) showInspection(status.inspection);
  if (status.legend) showLegend(status.legend);
  showPanel(status.panel);
  showToolbar([{ is: "buttons", buttons: status.toolbar }]);
  showFigures(status);
  showNotice(status.notice);
  byId("picture").setAttribute("aria-busy", !status.sharp);
}
