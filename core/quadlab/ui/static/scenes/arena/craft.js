// The craft: a lit solid model, a see-through outline for ghosts, and its shadow.

import { clamp, faint } from "../../dom.js";
import {
  add,
  cross,
  dot,
  length,
  onGround,
  reachOf,
  ring,
  rotationAt,
  scaled,
  thrustsAt,
  unit,
  vectorAt,
} from "./space.js";

const LIGHT = unit([0.35, -0.5, 0.85]);
const PAINT = { carbon: [88, 100, 126], shell: [246, 249, 255], front: [255, 138, 48], rear: [150, 164, 192] };
const SMALLEST = 0.17; // of the picture's height, centre to tip: any less and a lean is hard to see

/** A craft's place in the picture. It is drawn larger than life when it would be too small. */
export function poseOf(flight, time, camera) {
  const room = flight.scene.aim?.room ?? Infinity; // m. It must still fit through a gate, or on a deck.
  const magnified = Math.max(1, Math.min(SMALLEST * 2.25 * camera.radius, room) / reachOf(flight));
  const [centre, rotate] = [vectorAt(flight, "", time), rotationAt(flight, time)];
  const hubs = flight.scene.rotors.map(([forward, left]) => [forward, left, 0]);
  const place = (point) => add(centre, rotate(point), magnified);
  return {
    centre,
    rotate,
    place,
    hubs,
    magnified,
    reach: magnified * reachOf(flight),
    propRadius: flight.scene.propRadius,
  };
}

/** The faces of a solid between two outlines, both counter-clockwise from above. */
function solid(lower, upper, paint) {
  const sides = lower.map((point, i) => [
    point,
    lower[(i + 1) % lower.length],
    upper[(i + 1) % lower.length],
    upper[i],
  ]);
  return { faces: [...sides, upper, lower.toReversed()], paint };
}

/** A lower rotor hangs under the arm of its pair's upper one. */
function model({ hubs }, rotors) {
  const arm = length(hubs[0]);
  const hull = (size, height, shift = 0) =>
    [
      [0.44, 0.09],
      [0.24, 0.2],
      [-0.26, 0.19],
      [-0.42, 0.1],
      [-0.42, -0.1],
      [-0.26, -0.19],
      [0.24, -0.2],
      [0.44, -0.09],
    ].map(([x, y]) => scaled([x * size + shift, y * size, height], arm));
  const drum = (hub, radius, from, to, paint, taper = 1) =>
    solid(
      ring(add(hub, [0, 0, from * arm]), radius * arm, 10),
      ring(add(hub, [0, 0, to * arm]), taper * radius * arm, 10),
      paint,
    );
  const body = [
    solid(hull(0.7, -0.15), hull(1, -0.04), PAINT.carbon),
    solid(hull(1, -0.04), hull(1, 0.05), PAINT.shell),
    solid(hull(1, 0.05), hull(0.66, 0.16, -0.03), PAINT.shell),
    solid(hull(0.36, 0.16, 0.04), hull(0.26, 0.19, 0.03), PAINT.front),
  ];
  const limbs = hubs.map((hub, motor) => {
    const [side, root] = [unit([-hub[1], hub[0], 0]), scaled(hub, 0.27)];
    const beam = (height) =>
      [
        add(root, side, -0.06 * arm),
        add(hub, side, -0.035 * arm),
        add(hub, side, 0.035 * arm),
        add(root, side, 0.06 * arm),
      ].map((point) => add(point, [0, 0, height * arm]));
    const [colour, deck] = [hub[0] > 0 ? PAINT.front : PAINT.rear, rotors[motor][3]];
    if (deck < 0) return [drum(hub, 0.07, -0.125, -0.035, colour, 1.14)];
    return [
      ...(deck ? [] : [drum(hub, 0.016, -0.2, -0.03, PAINT.carbon, 2.4)]),
      solid(beam(-0.035), beam(0.02), PAINT.carbon),
      drum(hub, 0.09, -0.035, 0.03, PAINT.carbon),
      drum(hub, 0.08, 0.03, 0.12, colour, 0.88),
    ];
  });
  return { body, limbs, propHeight: 0.145 * arm };
}

function paintSolids(pen, camera, pose, solids) {
  for (const { faces, paint } of solids) {
    for (const face of faces) {
      const points = face.map(pose.place);
      const normal = unit(cross(add(points[1], points[0], -1), add(points[2], points[1], -1)));
      if (dot(normal, add(camera.eye, points[0], -1)) <= 0) continue;
      const light = 0.66 + 0.38 * dot(normal, LIGHT);
      const colour = `rgb(${paint.map((channel, i) => Math.round(channel * light + (1 - light) * [12, 20, 48][i]))})`;
      camera.fill(pen, points, colour);
      Object.assign(pen, { strokeStyle: colour, lineWidth: 0.7 }); // closes the seams between faces
      pen.stroke();
    }
  }
}

function paintPropeller(pen, camera, pose, hub, angle, direction, speed, colour) {
  const disc = ring(hub, pose.propRadius, 28).map(pose.place);
  const blur = clamp(3 * speed, 0, 1);
  camera.fill(pen, disc, faint(colour, 0.16 * blur));
  camera.stroke(pen, disc, faint(colour, 0.7 * blur), 1.1, { closed: true });
  for (const blade of [angle, angle + Math.PI]) {
    for (const [sweep, opacity] of [
      [0.2 + 0.9 * blur, 0.16],
      [0.2 + 0.35 * blur, 0.2],
      [0.2, 0.9 - 0.5 * blur],
    ]) {
      const tips = ring(hub, pose.propRadius, 6, blade - (direction > 0 ? sweep : 0), sweep);
      camera.fill(pen, [hub, ...tips].map(pose.place), faint(colour, opacity));
    }
  }
}

export function paintCraft(pen, camera, pose, flight, time, dark, deadColour) {
  const [{ rotors, failure, thrustMax }, thrusts] = [flight.scene, thrustsAt(flight, time)];
  const { body, limbs, propHeight } = model(pose, rotors);
  const fromAbove = dot(pose.rotate([0, 0, 1]), add(camera.eye, pose.centre, -1)) > 0;
  const inOrder = (painters) => (fromAbove ? painters : painters.toReversed()).forEach((painter) => painter());
  const solids = (list) => list.map((one) => () => paintSolids(pen, camera, pose, [one]));
  const parts = pose.hubs.map((hub, motor) => {
    const speed = Math.sqrt(thrusts[motor] / thrustMax);
    const [direction, isLower] = [-rotors[motor][2], rotors[motor][3] < 0]; // 1 is anticlockwise from above.
    // The blades turn at a pace that the eye can follow, not at the true one.
    const angle = motor + (speed > 0.05 ? direction * 31 * time : 0);
    const isDead = failure?.motor === motor + 1 && time >= failure.time;
    const colour = isDead ? deadColour : hub[0] > 0 ? "#ff8a30" : dark ? "#cfe0ff" : "#41527a";
    const centre = add(hub, [0, 0, isLower ? -propHeight : propHeight]);
    const propeller = () => {
      paintPropeller(pen, camera, pose, centre, angle, direction, speed, colour);
      const rim = isDead && ring(centre, pose.propRadius, 28).map(pose.place);
      if (rim) camera.stroke(pen, rim, colour, 2, { closed: true, dash: [4, 4] });
    };
    const painters = isLower ? [propeller, ...solids(limbs[motor])] : [...solids(limbs[motor]), propeller];
    // Of a pair, the one on the far side of the arm is painted first.
    return { depth: camera.depth(pose.place(hub)) + (isLower ? (fromAbove ? 1e-6 : -1e-6) : 0), painters };
  });
  parts.push({ depth: camera.depth(pose.centre), painters: solids(body) });
  for (const { painters } of parts.sort((a, b) => b.depth - a.depth)) inOrder(painters);
}

export function paintOutline(pen, camera, pose, colour, label) {
  for (const hub of pose.hubs) {
    const disc = ring(hub, pose.propRadius, 24).map(pose.place);
    camera.stroke(pen, [pose.centre, pose.place(hub)], faint(colour, 0.7), 2.5);
    camera.fill(pen, disc, faint(colour, 0.14));
    camera.stroke(pen, disc, faint(colour, 0.8), 1.2, { closed: true });
  }
  if (!label) return;
  const [x, y] = camera.project(pose.centre);
  pen.fillStyle = colour;
  pen.fillText(label.text, x + pose.reach * camera.scale(pose.centre) + 4, y + 14 * label.row);
}

/** Cast straight down, and fainter and softer the higher the craft is. */
export function paintShadow(pen, camera, pose, dark) {
  const colour = dark ? "#02040f" : "#1c2c52";
  const strength = (dark ? 0.34 : 0.17) / (1 + 0.16 * pose.centre[2]);
  const flat = (points) => points.map((point) => onGround(pose.place(point)));
  for (const spread of [1 + 0.06 * Math.min(pose.centre[2], 6), 0.85]) {
    for (const hub of pose.hubs)
      camera.fill(pen, flat(ring(hub, spread * pose.propRadius, 18)), faint(colour, strength));
    camera.fill(pen, flat(ring([0, 0, 0], 0.36 * spread * length(pose.hubs[0]), 12)), faint(colour, 1.4 * strength));
  }
  for (const hub of pose.hubs) camera.stroke(pen, flat([[0, 0, 0], hub]), faint(colour, 1.4 * strength), 3);
}
