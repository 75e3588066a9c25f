// What is drawn around the craft: its target, trail, forces, wind and the MPC's plan.

import { clamp, faint } from "../../dom.js";
import { add, length, onGround, pointAt, ring, scaled, thrustsAt, unit, vectorAt } from "./space.js";

const TRAIL = { points: 400, seconds: 8, pieces: 20 };
const GRAVITY = 9.81;

export function paintTarget(pen, camera, flight, time, colour) {
  const target = vectorAt(flight, "target_", time);
  if (flight.scene.moving) {
    const path = Array.from({ length: Math.ceil(flight.samples / 4) }, (_, i) => pointAt(flight, "target_", 4 * i));
    camera.stroke(pen, path, faint(colour, 0.45), 1.2, { dash: [5, 6] });
  }
  Object.assign(pen, { fillStyle: colour, textAlign: "left" });
  (flight.scene.waypoints ?? []).forEach((point, index) => {
    if (camera.depth(point) < 0.1) return;
    const [x, y] = camera.project(point);
    pen.fillRect(x - 3, y - 3, 6, 6);
    pen.fillText(index + 1, x + 8, y - 6);
  });
  pen.fillStyle = faint(colour, 0.5);
  for (const [, ...place] of flight.scene.trips.filter(([at]) => at > time)) {
    if (camera.depth(place) < 0.1) continue;
    pen.beginPath();
    pen.arc(...camera.project(place), 3, 0, 2 * Math.PI);
    pen.fill();
  }
  const size = 0.075 * camera.radius;
  camera.stroke(pen, [target, onGround(target)], faint(colour, 0.4), 1, { dash: [3, 5] });
  camera.stroke(pen, ring(onGround(target), size, 24), faint(colour, 0.45), 1, { closed: true });
  if (camera.depth(target) < 0.1) return;
  const [x, y] = camera.project(target);
  pen.beginPath();
  pen.arc(x, y, 9, 0, 2 * Math.PI);
  for (const [dx, dy] of [
    [1, 0],
    [0, 1],
    [-1, 0],
    [0, -1],
  ]) {
    pen.moveTo(x + 5 * dx, y + 5 * dy);
    pen.lineTo(x + 15 * dx, y + 15 * dy);
  }
  Object.assign(pen, { strokeStyle: faint(colour, 0.85), lineWidth: 1.5 });
  pen.stroke();
}

/** The last few seconds, fading with age. `colourAt` gives the colour for a moment. */
export function paintTrail(pen, camera, flight, time, colourAt, { width = 3, dash = [], shadow } = {}) {
  const [perPiece, step] = [TRAIL.points / TRAIL.pieces, TRAIL.seconds / TRAIL.points];
  pen.lineCap = "butt";
  for (let piece = 0; piece < TRAIL.pieces && piece * perPiece * step < time; piece++) {
    const newest = time - piece * perPiece * step;
    const points = Array.from({ length: perPiece + 1 }, (_, i) => vectorAt(flight, "", Math.max(newest - i * step, 0)));
    const [fade, colour] = [1 - piece / TRAIL.pieces, colourAt(newest, newest - perPiece * step)];
    if (shadow) {
      camera.stroke(pen, points.map(onGround), faint(shadow, 0.16 * fade), 1.5);
      camera.stroke(pen, points, faint(colour, 0.16 * fade), 3 * width);
    }
    camera.stroke(pen, points, faint(colour, fade), width * (0.45 + 0.55 * fade), { dash });
  }
  pen.lineCap = "round";
}

function paintArrow(pen, camera, from, vector, colour) {
  const [[x0, y0], [x1, y1]] = [camera.project(from), camera.project(add(from, vector))];
  const long = Math.hypot(x1 - x0, y1 - y0);
  if (long < 4) return;
  const head = Math.min(11, long * 0.6);
  pen.save();
  pen.translate(x0, y0);
  pen.rotate(Math.atan2(y1 - y0, x1 - x0));
  pen.beginPath();
  for (const [x, y] of [
    [0, -1.5],
    [long - head, -1.5],
    [long - head, -head / 2],
    [long, 0],
    [long - head, head / 2],
    [long - head, 1.5],
    [0, 1.5],
  ])
    pen.lineTo(x, y);
  pen.fillStyle = colour;
  pen.fill();
  pen.restore();
}

/** All to one scale, on which the weight is a little shorter than the craft's reach. */
export function paintForces(pen, camera, pose, flight, time, colours) {
  const perWeight = 0.85 * pose.reach;
  const thrust = thrustsAt(flight, time).reduce((sum, one) => sum + one) / flight.scene.weight;
  paintArrow(pen, camera, pose.centre, [0, 0, -perWeight], colours.gravity);
  paintArrow(pen, camera, pose.centre, pose.rotate([0, 0, perWeight * thrust]), colours.thrust);
  paintArrow(
    pen,
    camera,
    pose.centre,
    scaled(vectorAt(flight, "demand_", time), perWeight / GRAVITY),
    colours.correction,
  );
}

export function paintWind(pen, camera, pose, flight, time, colour) {
  // A push of a quarter of the weight, and a wind of 12 m/s, are each drawn at full strength.
  const push = [flight.at("wind_x", time), flight.at("wind_y", time), 0];
  const wind = add(scaled(push, 4 / flight.scene.weight), [...flight.scene.wind, 0], 1 / 12);
  const strength = clamp(length(wind), 0, 1);
  if (strength < 0.02) return false;
  const along = unit(wind);
  const across = [-along[1], along[0], 0];
  const scatter = (seed) => ((seed * 0.618034) % 1) * 2 - 1;
  for (let streak = 1; streak <= 16; streak++) {
    const travel = (2.2 * time + streak * 0.381) % 1;
    const lane = add(add(pose.centre, across, 1.5 * pose.reach * scatter(streak)), [
      0,
      0,
      0.9 * pose.reach * scatter(streak * streak * 0.37),
    ]);
    const head = add(lane, along, 4 * pose.reach * (travel - 0.5));
    const opacity = (0.35 + 0.6 * strength) * Math.sin(Math.PI * travel);
    camera.stroke(pen, [add(head, along, -(0.2 + 0.5 * strength) * pose.reach), head], faint(colour, opacity), 1.8);
  }
  return true;
}

/** Draws the path that the MPC expects, and returns the names of the limits that shape it. */
export function paintPlan(pen, camera, pose, mpc, time, colour) {
  const plan = clamp(Math.floor(time / mpc.dt), 0, mpc.active.length - 1);
  const points = Array.from({ length: mpc.points }, (_, i) => [
    ...mpc.path.subarray(3 * (plan * mpc.points + i), 3 * (plan * mpc.points + i + 1)),
  ]);
  const active = mpc.limits.filter((_, bit) => mpc.active[plan] & (1 << bit));
  if (active.includes("floor"))
    camera.fill(pen, ring([pose.centre[0], pose.centre[1], mpc.floor], 2 * pose.reach), faint(colour, 0.15));
  camera.stroke(pen, [pose.centre, ...points], faint(colour, 0.55), 1.5);
  pen.fillStyle = colour;
  for (const point of points.filter((one) => camera.depth(one) > 0.1)) {
    pen.beginPath();
    pen.arc(...camera.project(point), 2.6, 0, 2 * Math.PI);
    pen.fill();
  }
  return active;
}
