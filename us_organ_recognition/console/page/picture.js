// The live picture, its layers, and the rectangles drawn on it. Units are the frame's pixels.
import { $, percent, svg } from "./dom.js";

const MIN_BOX = 4;
let sector = [0, 0, 4, 3], shownUrl;

function caption(text, x, y, fill) {
  const size = 15 / ($("picture").getScreenCTM()?.a || 1);
  return svg("text", { x: x + size / 3, y: y + size * 1.1, fill, "font-size": size }, text);
}
const rectangle = ([x, y, width, height], stroke) => svg("rect", { x, y, width, height, stroke, fill: "none" });

export async function showFrame(frame, jpeg) {
  const url = URL.createObjectURL(jpeg), loading = new Image();
  loading.src = url;
  await loading.decode();
  URL.revokeObjectURL(shownUrl);
  shownUrl = url;
  const [x, y, width, height] = sector = frame.sector;
  $("picture").setAttribute("viewBox", sector.join(" "));
  for (const [name, value] of Object.entries({ x, y, width, height, href: url })) $("scan").setAttribute(name, value);

  const arm = width / 80;
  $("organs").replaceChildren(...frame.organs.filter(seen => seen.located).flatMap(seen => [
    rectangle(seen.box, seen.colour),
    svg("path", { d: `M${seen.x - arm} ${seen.y}h${2 * arm}m${-arm} ${-arm}v${2 * arm}`, stroke: seen.colour }),
    caption(`${seen.organ} ${percent(seen.score)}`, seen.box[0], seen.box[1], seen.colour),
  ]));
  $("trace").replaceChildren(...frame.trace.map(([points, stroke]) => svg("polyline", { points, stroke, fill: "none" })));
  $("regions").replaceChildren(...frame.regions.filter(region => region.outlines.length).flatMap(region => [
    svg("path", {
      d: region.outlines.map(outline => `M${outline}Z`).join(""),
      stroke: region.colour, fill: region.colour, "fill-opacity": 0.15, "fill-rule": "evenodd",
    }),
    caption(region.label, ...region.outlines[0][0], region.colour),
  ]));
}

export function showSteering(right) {
  const [x, y, width, height] = sector, reach = right * width / 4, barb = Math.sign(right) * width / 40;
  const d = `M${x + width / 2} ${y + height / 10}h${reach}m${-barb} ${-barb}l${barb} ${barb}l${-barb} ${barb}`;
  $("steering").replaceChildren(...Math.abs(right) > 0.1 ? [svg("path", { d, stroke: "#fff", fill: "none" })] : []);
}

export class Boxes {
  all = [];

  constructor(nameOfNext, onAdded) {
    const picture = $("picture");
    const at = ({ clientX, clientY }) => {
      const point = new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM().inverse());
      return [point.x, point.y].map((value, axis) =>
        Math.round(Math.min(Math.max(value, sector[axis]), sector[axis] + sector[axis + 2])));
    };
    let start;
    const dragged = event => {
      const [x, y] = at(event);
      return {
        label: nameOfNext(), x: Math.min(x, start[0]), y: Math.min(y, start[1]),
        width: Math.abs(x - start[0]), height: Math.abs(y - start[1]),
      };
    };
    picture.onpointerdown = event => { start = at(event); picture.setPointerCapture(event.pointerId); };
    picture.onpointermove = event => start && this.#draw(dragged(event));
    picture.onpointercancel = () => { start = null; this.#draw(); };
    picture.onpointerup = event => {
      const box = start && dragged(event);
      start = null;
      if (box && Math.min(box.width, box.height) >= MIN_BOX) onAdded(this.all.push(box));
      this.#draw();
    };
  }

  clear() {
    this.all = [];
    this.#draw();
  }

  #draw(...more) {
    $("boxes").replaceChildren(...[...this.all, ...more].flatMap(({ label, x, y, width, height }) =>
      [rectangle([x, y, width, height], "#fff"), caption(label, x, y, "#fff")]));
  }
}
