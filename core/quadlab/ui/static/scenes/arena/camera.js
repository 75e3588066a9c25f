// Where the picture is taken from, and how a point in the world lands on the canvas.

import { clamp, reducedMotion } from "../../dom.js";
import { add, between, cross, dot, length, pointAt, reachOf, scaled, vectorAt } from "./space.js";

const VIEWS = {
  // From here both the wind (+x) and a first gust (+y) cross the picture.
  Orbit: { yaw: -0.75, pitch: 0.25, lens: 1.2 },
  Chase: { yaw: -2.3, pitch: 0.24, lens: 1.1 },
  Top: { yaw: -Math.PI / 2, pitch: Math.PI / 2, lens: 3 },
  Side: { yaw: -Math.PI / 2, pitch: 0.02, lens: 3 },
};

const WIDEST = 4.6; // m: a flight with a larger radius is followed, not framed whole
const LOWEST = 0.4; // m: where a tap on the ground sends the craft
const NEAR = 0.03; // m

/** Eases toward a framing, so that nothing jumps when a slider moves. */
export class Rig {
  choose(name) {
    [this.name, this.staysPut] = [name, false];
    const turns = this.state ? Math.round((this.state.yaw - VIEWS[name].yaw) / (2 * Math.PI)) : 0;
    this.wanted = { ...VIEWS[name], yaw: VIEWS[name].yaw + 2 * Math.PI * turns, zoom: 1 };
  }

  turn(yaw, pitch) {
    this.wanted.yaw += yaw;
    this.wanted.pitch = clamp(this.wanted.pitch + pitch, 0.02, Math.PI / 2);
  }

  zoomBy(factor) {
    this.wanted.zoom = clamp(this.wanted.zoom * factor, 0.3, 4);
  }

  /** Find the sphere that holds the flight, its target and the ground beneath them.

  After a tap the view `staysPut` for as long as the flight fits it, so that the craft goes to where the finger was. */
  frame({ flight, earlier }, width, height) {
    this.staysPut &&= flight.scene.trips.length > 0;
    if (this.staysPut && this.whole && this.camera(width, height).holds(flight)) return;
    const pinned = earlier?.label === "before" ? null : earlier;
    const flown = flight.scene.aim?.gates ? [] : [flight, pinned]; // A race's course stays in view, whoever leaves it.
    const series = (axis) => [flight.signals[`target_${axis}`], ...flown.map((one) => one?.signals[axis] ?? [])];
    const low = ["x", "y", "z"].map((axis) => Math.min(0, ...series(axis).map((values) => Math.min(...values))));
    const high = ["x", "y", "z"].map((axis) => Math.max(...series(axis).map((values) => Math.max(...values))));
    const half = scaled(add(high, low, -1), 0.5);
    const radius = Math.max(half[2] + 0.85, 0.8 * Math.hypot(half[0], half[1]) + 0.5, 1.5);
    const lift = flight.scene.moving ? 0.4 * half[2] : 0.05; // A level path shows its shape only from above.
    const focus = add(between(low, high, 0.5), [0, 0, lift]);
    this.whole = radius <= WIDEST ? { focus, radius } : null;
  }

  /** The place that a tap means: as far from the camera as the target is, or as the craft if the view follows it. */
  placeAt(camera, x, y, flight, time) {
    const anchor = vectorAt(flight, this.name === "Chase" || !this.whole ? "" : "target_", time);
    const ray = camera.ray(x, y);
    const place = add(camera.eye, ray, Math.max(camera.depth(anchor), 0.5 * camera.radius) / camera.focal);
    // A tap on the ground means that spot of it, unless the ground is seen edge on.
    const seesGround = camera.pitch > 0.1 && camera.eye[2] > LOWEST;
    return place[2] < LOWEST && seesGround ? add(camera.eye, ray, (LOWEST - camera.eye[2]) / ray[2]) : place;
  }

  /** Move one frame toward the framing for this moment. Returns whether anything changed. */
  follow(flight, time) {
    const craft = vectorAt(flight, "", time);
    const { whole } = this;
    const tracking = this.name === "Chase" || !whole;
    const radius = this.name === "Chase" ? 2.3 * reachOf(flight) : (whole?.radius ?? 2.8);
    const lifted = [craft[0], craft[1], Math.max(craft[2], 0.4 * radius)];
    const goal = { ...this.wanted, radius: radius * this.wanted.zoom };
    const focus = tracking ? lifted : between(whole.focus, craft, clamp(1.4 * (1 - this.wanted.zoom), 0, 1));
    const now = performance.now();
    const share = !this.state || reducedMotion() ? 1 : 1 - Math.exp((this.moment - now) / 140);
    this.moment = now;
    const before = this.state ?? { ...goal, focus };
    const state = { focus: between(before.focus, focus, share) };
    for (const key of ["yaw", "pitch", "lens", "radius"]) state[key] = before[key] + (goal[key] - before[key]) * share;
    const behind = length(add(state.focus, focus, -1)) / (0.35 * state.radius);
    if (tracking && behind > 1) state.focus = between(focus, state.focus, 1 / behind); // A fast craft stays in view.
    this.state = state;
    const change = ["yaw", "pitch", "lens", "radius"].reduce((sum, key) => sum + Math.abs(state[key] - before[key]), 0);
    return share === 1 || change + length(add(state.focus, before.focus, -1)) > 1e-5;
  }

  camera(width, height) {
    return new Camera(this.state, width, height);
  }
}

class Camera {
  constructor({ focus, radius, yaw, pitch, lens }, width, height) {
    Object.assign(this, { focus, radius, yaw, pitch, width, height });
    this.focal = lens * Math.min(height, width * 0.8);
    this.forward = [-Math.cos(yaw) * Math.cos(pitch), -Math.sin(yaw) * Math.cos(pitch), -Math.sin(pitch)];
    this.right = [-Math.sin(yaw), Math.cos(yaw), 0];
    this.up = cross(this.right, this.forward);
    this.eye = add(focus, this.forward, -2.25 * radius * lens);
    this.horizon = height / 2 - this.focal * Math.tan(Math.min(pitch, 1.5));
  }

  depth(point) {
    return dot(add(point, this.eye, -1), this.forward);
  }

  /** Pixels per metre at a point. */
  scale(point) {
    return this.focal / Math.max(this.depth(point), NEAR);
  }

  project(point) {
    const [offset, scale] = [add(point, this.eye, -1), this.scale(point)];
    return [this.width / 2 + scale * dot(offset, this.right), this.height / 2 - scale * dot(offset, this.up)];
  }

  /** The direction from the eye through this place on the canvas. Its depth is `focal`. */
  ray(x, y) {
    const level = add(scaled(this.forward, this.focal), this.right, x - this.width / 2);
    return add(level, this.up, this.height / 2 - y);
  }

  /** Whether the craft stays on the canvas for its whole flight. */
  holds(flight) {
    const points = Array.from({ length: Math.ceil(flight.samples / 4) }, (_, i) => pointAt(flight, "", 4 * i));
    return points.every((point) => {
      const [x, y] = this.project(point);
      return this.depth(point) > this.radius && x > 0 && x < this.width && y > 0 && y < this.height;
    });
  }

  /** Add a line through these points to the pen's path, leaving out what is behind the camera. */
  trace(pen, points, closed = false) {
    let drawing = false;
    let [previous, previousDepth] = [null, 0];
    for (const point of closed ? [...points, points[0]] : points) {
      const depth = this.depth(point) - NEAR;
      if (previous && depth > 0 !== previousDepth > 0) {
        const crossing = this.project(between(previous, point, previousDepth / (previousDepth - depth)));
        pen[drawing ? "lineTo" : "moveTo"](...crossing);
        drawing = closed || depth > 0;
      }
      if (depth > 0) {
        pen[drawing ? "lineTo" : "moveTo"](...this.project(point));
        drawing = true;
      }
      [previous, previousDepth] = [point, depth];
    }
  }

  stroke(pen, points, colour, width = 1, { dash = [], closed = false } = {}) {
    pen.beginPath();
    this.trace(pen, points, closed);
    Object.assign(pen, { strokeStyle: colour, lineWidth: width });
    pen.setLineDash(dash);
    pen.stroke();
    pen.setLineDash([]);
  }

  fill(pen, points, colour) {
    pen.beginPath();
    this.trace(pen, points, true);
    pen.fillStyle = colour;
    pen.fill();
  }
}
