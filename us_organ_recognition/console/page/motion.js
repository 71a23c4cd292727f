// Target, hold-to-run, Stop and jogging. The heartbeat is sent from here, and only while held.
import { $, html, say, words } from "./dom.js";

const BEAT_MS = 40;
// vx, vy, wx, wy, wz in the probe frame, as shares of full speed.
const JOG_KEYS = {
  ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, -1], ArrowDown: [1, 1],
  KeyW: [2, 1], KeyS: [2, -1], KeyA: [3, -1], KeyD: [3, 1], KeyQ: [4, -1], KeyE: [4, 1],
};

export class Motion {
  #link; #target = ""; #holders = new Set(); #keys = new Set(); #guidance = null; #organs = ""; #problem = "";

  constructor(link) {
    this.#link = link;
    const run = $("run");
    run.onpointerdown = event => { if (event.button === 0 && !run.disabled) this.#press("pointer"); };
    run.onpointerup = run.onpointercancel = run.onpointerleave = () => this.#letGo("pointer");
    run.oncontextmenu = event => event.preventDefault();
    $("stop").onpointerdown = $("stop").onclick = () => this.#stop();
    addEventListener("keydown", event => this.#keyDown(event));
    addEventListener("keyup", ({ code }) => code === "KeyR" ? this.#letGo("key") : this.#endJog(code));
    // A page that is out of sight hears no release.
    addEventListener("blur", () => this.release());
    document.addEventListener("visibilitychange", () => this.release());
    setInterval(() => this.#beat(), BEAT_MS);
  }

  release() {
    if (this.#holders.size || this.#keys.size) this.#link.send("release");
    this.#holders.clear();
    this.#keys.clear();
    $("run").classList.remove("held");
  }

  show(guidance, organs) {
    this.#guidance = guidance;
    if (organs.join() !== this.#organs) this.#listTargets(organs);
    $("jog-help").hidden = !guidance?.simulated;
    $("run").disabled = !guidance || !this.#target;
    $("run").firstChild.textContent = guidance?.advisory ? "Start hints" : "Hold to run";
    say("state", guidance ? `${guidance.state} ${guidance.target}` : "not running");
    const blockers = guidance?.blockers ?? [];
    if ($("blockers").textContent !== blockers.join("")) $("blockers").replaceChildren(...blockers.map(text => html("li", {}, text)));
    let outcome = this.#target || !guidance ? "" : "Choose a target organ.";
    if (guidance?.reason) outcome = words(guidance.reason) + (guidance.detail ? `: ${guidance.detail}` : "");
    if (guidance?.reason === "released") outcome = "Released. Hold again to start anew.";
    say("outcome", this.#problem || outcome, Boolean(this.#problem));
  }

  #listTargets(organs) {
    this.#organs = organs.join();
    $("organ-names").replaceChildren(...organs.map(organ => html("option", {}, organ)));
    $("targets").replaceChildren(...organs.map(organ => {
      const button = html("button", { role: "radio", "aria-checked": organ === this.#target }, organ);
      button.onclick = () => {
        this.release();
        this.#target = organ;
        for (const other of $("targets").children) other.setAttribute("aria-checked", other === button);
        this.show(this.#guidance, organs);
      };
      return button;
    }));
  }

  #keyDown(event) {
    const isTyping = event.target.matches("input:not([type=checkbox])");
    if (event.code === "Escape" || (event.code === "Space" && !isTyping)) this.#stop();
    else if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    else if (event.code === "KeyR") event.repeat || $("run").disabled || this.#press("key");
    else if (JOG_KEYS[event.code] && this.#guidance?.simulated) event.repeat || this.#keys.add(event.code);
    else return;
    event.preventDefault();
  }

  // Each press sends one goal, so motion never starts again while the button merely stays down.
  async #press(holder) {
    if (this.#holders.add(holder).size > 1) return;
    $("run").classList.add("held");
    this.#problem = "";
    this.#beat();
    const { error } = await this.#link.ask("find", { organ: this.#target, hold: $("follow").checked });
    this.#problem = error ?? "";
  }

  #letGo(holder) {
    if (this.#holders.has(holder)) this.release();
  }

  #endJog(code) {
    if (this.#keys.has(code) && this.#keys.size === 1) this.release();
    this.#keys.delete(code);
  }

  async #stop() {
    const stopping = this.#link.ask("stop");
    this.#holders.clear();
    this.#keys.clear();
    $("run").classList.remove("held");
    const { error } = await stopping;
    this.#problem = error ? `Stop was not confirmed: ${error}` : "";
  }

  #beat() {
    if (this.#keys.size) {
      const shares = [0, 0, 0, 0, 0];
      for (const code of this.#keys) shares[JOG_KEYS[code][0]] += JOG_KEYS[code][1];
      this.#link.send("jog", { shares });
    } else if (this.#holders.size) this.#link.send("hold");
  }
}
