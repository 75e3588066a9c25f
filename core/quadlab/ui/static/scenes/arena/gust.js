// A thrown gust: a squall across the whole picture, an arrow at the craft, and how far the craft is from its target.

import { clamp, faint } from "../../dom.js";
import { add, between, length, scaled, vectorAt } from "./space.js";

const FADES_S = 0.7; // after the push has ended
const MEASURED_S = 2.2; // from its start
const STREAKS = 70;

/** The latest gust that started less than `within` seconds ago, as its age and its direction. */
function gustAt({ scene }, time, within = scene.gustLasts + FADES_S) {
  const gust = scene.gusts.findLast(([start]) => start <= time && time < start + within);
  return gust && { age: time - gust[0], along: [Math.cos(gust[1]), Math.sin(gust[1]), 0] };
}

export function paintGust(pen, camera, pose, flight, time, colour, ink) {
  if (gustAt(flight, time, MEASURED_S)) paintMiss(pen, camera, pose.centre, vectorAt(flight, "target_", time), ink);
  const gust = gustAt(flight, time);
  if (!gust) return;
  const strength = clamp(1 - (gust.age - flight.scene.gustLasts) / FADES_S, 0, 1);
  pen.fillStyle = faint(colour, 0.1 * strength);
  pen.fillRect(0, 0, camera.width, camera.height);
  paintSquall(pen, camera, gust, faint(colour, 0.75 * strength));
  paintPush(pen, camera, pose, gust.along, faint(colour, 0.9 * strength));
  const tail = add(pose.centre, gust.along, -1.9 * pose.reach);
  if (camera.depth(tail) < 0.1) return;
  const [x, y] = camera.project(tail);
  const above = y - 0.42 * pose.reach * camera.scale(tail) - 6;
  Object.assign(pen, { fillStyle: faint(ink, strength), textAlign: "center" });
  const force = Number(flight.scene.gustForce.toPrecision(2));
  const label = flight.scene.inAssignment ? "Gust" : `Gust, ${force} N`;
  pen.fillText(label, clamp(x, 40, camera.width - 40), clamp(above, 12, camera.height - 12));
}

/** Its size goes with the view's, so it looks the same around any craft. */
function paintSquall(pen, camera, { age, along }, colour) {
  const [across, size] = [[-along[1], along[0], 0], camera.radius];
  for (let streak = 1; streak <= STREAKS; streak++) {
    const [side, height, start] = [0.8192, 0.671, 0.5497].map((step) => (streak * step) % 1);
    const lane = add(add(camera.focus, across, 3 * size * (side - 0.5)), [0, 0, 2 * size * (height - 0.5)]);
    const head = add(lane, along, 5 * size * (((start + 1.1 * age) % 1) - 0.5));
    if (head[2] > 0) camera.stroke(pen, [add(head, along, -0.5 * size), head], colour, 2);
  }
}

/** A broad arrow that points at the craft from upwind. It lies flat when it is seen from above. */
function paintPush(pen, camera, { centre, reach }, along, colour) {
  const half = [
    [1, 0],
    [1.55, 0.42],
    [1.55, 0.16],
    [2.5, 0.16],
  ];
  const outline = [...half, ...half.toReversed().map(([back, out]) => [back, -out])];
  const wide = camera.pitch > 0.8 ? [-along[1], along[0], 0] : [0, 0, 1];
  const corners = outline.map(([back, out]) => add(add(centre, scaled(along, -back * reach)), wide, out * reach));
  camera.fill(pen, corners, colour);
}

function paintMiss(pen, camera, craft, target, ink) {
  const [away, middle] = [length(add(craft, target, -1)), between(craft, target, 0.75)];
  if (away < 0.1 || camera.depth(middle) < 0.1) return;
  camera.stroke(pen, [craft, target], faint(ink, 0.8), 1.5, { dash: [4, 4] });
  const [x, y] = camera.project(middle);
  Object.assign(pen, { fillStyle: ink, textAlign: "center" });
  pen.fillText(`${away.toFixed(1)} m off`, x, y + 24);
}
