// The side panels: scores, neighbours, the irregularity trend and the probe's path.
import { $, html, percent, say } from "./dom.js";

const TREND_MS = 30000, GAP_MS = 600, PATH_POINTS = 600;
const OUTLINE = { halfWidth: 150, length: 318 };  // of the drawing in index.html
const ENROLLED = "enrolled/";
let trend = [], unit = "", path = [];
let thumbnails = new Map();

export function showReadings(frame) {
  $("scores").replaceChildren(...frame.organs.map(seen => {
    const bar = html("i");
    Object.assign(bar.style, { width: percent(seen.score), background: seen.colour });
    return html("div", {}, html("span", {}, seen.organ), bar, html("span", {}, percent(seen.score)));
  }));
  thumbnails = new Map(frame.neighbors.filter(({ id }) => id.startsWith(ENROLLED)).map(({ id }) =>
    [id, thumbnails.get(id) ?? html("img", { src: `entry/${id.slice(ENROLLED.length)}`, alt: id })]));
  $("neighbours").replaceChildren(...frame.neighbors.map(({ id, label, distance }) =>
    html("li", { title: id }, thumbnails.get(id) ?? "", html("span", {}, label), html("span", {}, distance.toFixed(2)))));
  showTrend(frame);
}

function showTrend({ index, unit: given }) {
  const now = performance.now();
  if (index !== null && given !== unit) [trend, unit] = [[], given];
  if (index !== null) trend.push([now, index]);
  trend = trend.filter(([time]) => now - time < TREND_MS);
  const top = 1.2 * Math.max(0.2, ...trend.map(([, value]) => value));
  $("trend").firstChild.setAttribute("d", trend.map(([time, value], n) =>
    `${n && time - trend[n - 1][0] < GAP_MS ? "L" : "M"}${300 * (1 - (now - time) / TREND_MS)} ${60 * (1 - value / top)}`).join(""));
  say("index", index === null ? "no surface in view" : `${index.toFixed(2)} ${unit === "mm" ? "mm" : "% of depth"}`);
  say("scale", `0 to ${top.toFixed(2)}, last 30 s`);
}

export function showProbe(place) {
  $("probe").toggleAttribute("hidden", !place);
  if (!place) return;
  // Seen from the front, so the patient's right is on the left.
  const point = [-place[0] * OUTLINE.halfWidth, -place[1] * OUTLINE.length], last = path.at(-1);
  if (!last || Math.hypot(point[0] - last[0], point[1] - last[1]) > 3) path = [...path.slice(-PATH_POINTS), point];
  $("path").setAttribute("points", path);
  $("probe").setAttribute("transform", `translate(${point})`);
}
