// Ties the page together, and makes sure that a stale picture never looks live.
import { $, percent, say, words } from "./dom.js";
import { Link } from "./link.js";
import { Motion } from "./motion.js";
import { Boxes, showFrame, showSteering } from "./picture.js";
import { showProbe, showReadings } from "./readings.js";

const STALE_MS = 600;
let state = null, shownAt = -Infinity, isTrusted = false;

const link = new Link({
  onState(news) {
    state = news;
    const { guidance, health } = state;
    motion.show(guidance, state.organs);
    say("hint", guidance?.hint ?? "");
    showSteering(guidance?.steer_right ?? 0);
    showProbe(guidance?.place);
    $("mode").hidden = !(guidance?.simulated || guidance?.advisory);
    say("mode", guidance?.advisory ? "advisory" : "simulated");
    say("figures", [
      health.rate && `${Math.round(health.rate)} frames/s`,
      health.latency && `analysis ${health.latency} ms`,
      health.contact && `contact ${percent(health.contact)}`,
      guidance?.force != null && `force ${guidance.force.toFixed(1)} N`,
      health.dropped > 0 && `${health.dropped} dropped`,
    ].filter(Boolean).join("  ·  "));
    judge();
  },
  async onFrame(frame, jpeg) {
    const receivedAt = performance.now();
    await showFrame(frame, jpeg);
    [shownAt, isTrusted] = [receivedAt, frame.trusted];
    say("label", frame.label === "unknown" ? "unknown" : `${frame.label} ${percent(frame.confidence)}`);
    showReadings(frame);
    judge();
  },
  onClose() {
    state = null;
    motion.release();
    motion.show(null, []);
    judge();
  },
});
const motion = new Motion(link);

function judge() {
  const now = performance.now(), status = state?.health.status;
  let problem = "";
  if (!state || now - link.heardAt > STALE_MS) problem = "not connected";
  else if (status !== "ok") problem = words(status);
  else if (now - shownAt > STALE_MS || !isTrusted) problem = "picture is stale";
  for (const node of [$("stage"), document.body]) node.classList.toggle("stale", Boolean(problem));
  say("banner", `NOT LIVE: ${problem}`.toUpperCase());
  say("health", problem || "live");
  $("health").classList.toggle("ok", !problem);
}
setInterval(judge, 100);

for (const layer of $("layers").querySelectorAll("input")) {
  layer.onchange = () => $(layer.value).toggleAttribute("hidden", !layer.checked);
}

const boxes = new Boxes(() => $("box-name").value.trim() || "target", count => {
  if (count === 1) $("box-name").value = "background";
  say("segment-note", count === 1 ? "Now mark what lies around it, under another name." : "");
});

function clearBoxes() {
  $("box-name").value = boxes.all[0]?.label ?? $("box-name").value;
  boxes.clear();
}

async function attempt(note, name, fields, success) {
  const answer = await link.ask(name, fields);
  say(note, answer.error ?? success, Boolean(answer.error));
  return answer.error ? null : answer;
}

$("segment").onclick = async () => {
  if (await attempt("segment-note", "segment", { boxes: boxes.all }, "Following the regions.")) clearBoxes();
};
$("clear").onclick = () => {
  clearBoxes();
  attempt("segment-note", "unsegment", {}, "");
};

const enrolled = [];
$("enrol").onclick = async () => {
  if (boxes.all.length > 1) return say("enrol-note", "Leave one rectangle, around the organ, or none.", true);
  const label = $("enrol-label").value.trim();
  const answer = await attempt("enrol-note", "enrol", { label, box: boxes.all[0] }, `Enrolled as ${label}.`);
  if (!answer) return;
  enrolled.push(answer.ids);
  clearBoxes();
  $("undo").disabled = false;
};
$("undo").onclick = async () => {
  if (await attempt("enrol-note", "unenrol", { ids: enrolled.at(-1) }, "Removed from the gallery.")) enrolled.pop();
  $("undo").disabled = !enrolled.length;
};
