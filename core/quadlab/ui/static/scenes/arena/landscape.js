// The sky, the hills and the ground with its grid.

import { faint } from "../../dom.js";
import { ring } from "./space.js";

const DAY = {
  sky: ["#5b9be8", "#a9cef7", "#fdf0e0"],
  sun: "#fff6dc",
  hills: ["#b9c8e6", "#a3b8dc"],
  ground: ["#e6ecf6", "#d3deee", "#bccce4"],
  grid: "#35548c",
};
const DUSK = {
  sky: ["#0a1030", "#2f2f70", "#e0806a"],
  sun: "#ffb070",
  hills: ["#4a3a72", "#2b2a5a"],
  ground: ["#262a58", "#151c3e", "#0b1128"],
  grid: "#7fa8ff",
};
const SUN_BEARING = 1.62; // rad

export function paintLandscape(pen, camera, dark) {
  const look = dark ? DUSK : DAY;
  const { width, height, horizon } = camera;
  if (horizon > 0) paintSky(pen, camera, look);
  const top = Math.max(horizon, -height / 2);
  pen.fillStyle = gradient(pen, top, height, look.ground, 0.22);
  pen.fillRect(0, top, width, height - top);
  paintGrid(pen, camera, look);
}

function gradient(pen, from, to, colours, middle) {
  const made = pen.createLinearGradient(0, from, 0, to);
  [0, middle, 1].forEach((stop, i) => made.addColorStop(stop, colours[i]));
  return made;
}

function paintSky(pen, { width, height, horizon, yaw, focal }, look) {
  pen.fillStyle = gradient(pen, horizon - 0.42 * height, horizon, look.sky, 0.55);
  pen.fillRect(0, 0, width, horizon + 1);
  const bearingAt = (x) => yaw + Math.PI - Math.atan((x - width / 2) / focal);
  const offSun = bearingAt(width / 2) - SUN_BEARING;
  if (Math.cos(offSun) > 0.3) {
    const [x, y, reach] = [width / 2 + focal * Math.tan(offSun), horizon - 0.04 * height, 0.42 * height];
    const glow = pen.createRadialGradient(x, y, 0, x, y, reach);
    [
      [0, 1],
      [0.07, 0.85],
      [0.2, 0.35],
      [1, 0],
    ].forEach(([stop, opacity]) => glow.addColorStop(stop, faint(look.sun, opacity)));
    pen.fillStyle = glow;
    pen.fillRect(x - reach, 0, 2 * reach, horizon);
  }
  look.hills.forEach((colour, layer) => {
    pen.beginPath();
    pen.moveTo(0, horizon + 1);
    for (let x = 0; x <= width + 6; x += 6) {
      const angle = bearingAt(x) + 2.1 * layer;
      const ridge =
        1.1 +
        0.5 * Math.sin(5 * angle) -
        0.55 * Math.abs(Math.sin(7 * angle + 1)) +
        0.2 * Math.sin(23 * angle) +
        0.07 * Math.sin(61 * angle);
      pen.lineTo(x, horizon - height * (0.05 - 0.024 * layer) * Math.max(ridge, 0.05));
    }
    pen.lineTo(width + 6, horizon + 1);
    pen.fillStyle = colour;
    pen.fill();
  });
}

/** Squares of one metre, fading with distance from the point looked at. */
function paintGrid(pen, camera, look) {
  const [x, y] = camera.focus;
  const reach = Math.min(7 + 2 * camera.radius + camera.eye[2], 26);
  // Shorter lines laid over longer ones make the fade, at a fraction of the cost of a gradient.
  for (const share of [1, 0.68, 0.4]) {
    const radius = share * reach;
    pen.beginPath();
    for (const [along, across, point] of [
      [x, y, (a, b) => [a, b, 0]],
      [y, x, (a, b) => [b, a, 0]],
    ]) {
      for (let at = Math.ceil(along - radius); at < along + radius; at++) {
        const half = Math.sqrt(Math.max(radius ** 2 - (at - along) ** 2, 0));
        camera.trace(pen, [point(at, across - half), point(at, across + half)]);
      }
    }
    Object.assign(pen, { strokeStyle: faint(look.grid, 0.085), lineWidth: 1 });
    pen.stroke();
  }
  camera.fill(pen, ring([0, 0, 0], 0.5), faint(look.grid, 0.1));
  camera.stroke(pen, ring([0, 0, 0], 0.5), faint(look.grid, 0.5), 1.5, { closed: true });
  for (const bar of [
    [
      [-0.16, -0.2],
      [-0.16, 0.2],
    ],
    [
      [0.16, -0.2],
      [0.16, 0.2],
    ],
    [
      [-0.16, 0],
      [0.16, 0],
    ],
  ]) {
    camera.stroke(
      pen,
      bar.map((point) => [...point, 0]),
      faint(look.grid, 0.5),
      2,
    );
  }
  for (const [name, point] of [
    ["x", [0.72, 0, 0]],
    ["y", [0, 0.78, 0]],
  ]) {
    pen.fillStyle = faint(look.grid, 0.75);
    if (camera.depth(point) > 0.2) pen.fillText(name, ...camera.project(point));
  }
}
