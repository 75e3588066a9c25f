// What a challenge asks for: hoops, gates or a deck in the world, and a dial of the distance from a spot.

import { faint } from "../../dom.js";
import { add, length, onGround, ring, vectorAt } from "./space.js";

const HOOP_RADIUS = 1.1; // m
const CM = 100; // in a metre. A dial's score is in centimetres.

export function paintAim(pen, camera, flight, time, colours, ink) {
  const { hoops = [], gates = [], gateRadius, spot, deckRadius } = flight.scene.aim ?? {};
  for (const centre of hoops) {
    camera.fill(pen, ring(centre, HOOP_RADIUS), faint(colours.good, 0.1));
    camera.stroke(pen, ring(centre, HOOP_RADIUS), colours.good, 2.5, { closed: true });
  }
  if (deckRadius) {
    for (const leg of ring(spot, 0.9 * deckRadius, 4, 0.5))
      camera.stroke(pen, [leg, onGround(leg)], faint(ink, 0.55), 3);
    camera.fill(pen, ring(spot, deckRadius), faint(colours.good, 0.35));
    for (const share of [1, 0.6, 0.2])
      camera.stroke(pen, ring(spot, share * deckRadius), colours.good, 1 + share, { closed: true });
  }
  gates.forEach(({ centre, facing, at, hit }, index) => {
    const isJudged = time >= (at ?? flight.duration - flight.dt);
    const [colour, mark] = isJudged ? (hit ? [colours.good, " ✓"] : [colours.bad, " ✗"]) : [colours.second, ""];
    const rim = ring([0, 0, 0], gateRadius).map(([across, up]) =>
      add(centre, [-facing[1] * across, facing[0] * across, up]),
    );
    const [foot, top] = [-1, 1].map((side) => add(centre, [0, 0, side * gateRadius]));
    camera.stroke(pen, [foot, onGround(foot)], faint(ink, 0.45), 2);
    camera.fill(pen, rim, faint(colour, 0.14));
    camera.stroke(pen, rim, colour, 3.5, { closed: true });
    if (camera.depth(top) < 0.1) return;
    const [x, y] = camera.project(top);
    Object.assign(pen, { fillStyle: colour, textAlign: "center" });
    pen.fillText(`${index + 1}${mark}`, x, y - 11);
  });
}

/** A target in the corner, with a ring for each star. A few centimetres would be lost under the craft itself. */
export function paintDial(pen, { width, height }, flight, time, colours, theme) {
  const { dial, spot, bars, deckRadius } = flight.scene.aim ?? {};
  if (!dial) return;
  const size = Math.min(84, 0.2 * height, 0.15 * width);
  const clear = size + (innerWidth <= 640 ? 24 : 50); // of the buttons and the key
  const [x, y] = [width - size - 10, deckRadius ? clear : height - clear]; // A deck is at the bottom, a spot at the top.
  // By the square root, so that the best ring and a flight far outside the worst both fit.
  const radiusOf = (metres) => size * Math.min(0.66 * Math.sqrt((CM * metres) / bars[0]), 0.95);
  const placeAt = (moment) => {
    const offset = add(vectorAt(flight, "", moment), spot, -1);
    const [across, up] = [...dial].map((axis) => offset["xyz".indexOf(axis)]);
    const flat = Math.hypot(across, up);
    const scale = radiusOf(deckRadius ? flat : length(offset)) / (flat || 1);
    return [x + scale * across, y - scale * up];
  };
  const disc = (centre, radius, colour) => {
    pen.beginPath();
    pen.arc(...centre, radius, 0, 2 * Math.PI);
    pen.fillStyle = colour;
    pen.fill();
  };
  disc([x, y], size, faint(theme.background, 0.85));
  Object.assign(pen, { strokeStyle: colours.good, lineWidth: 1 });
  for (const bar of bars) {
    disc([x, y], radiusOf(bar / CM), faint(colours.good, 0.18));
    pen.stroke();
  }
  pen.save();
  Object.assign(pen, { font: `9px ${theme.font}`, fillStyle: faint(theme.text, 0.7), textAlign: "center" });
  if (size > 60) bars.forEach((bar, index) => pen.fillText("★".repeat(index + 1), x, y - radiusOf(bar / CM) + 7));
  pen.restore();
  pen.beginPath();
  for (let moment = 0; moment < time; moment += 0.04) pen.lineTo(...placeAt(moment));
  pen.lineTo(...placeAt(time));
  Object.assign(pen, { strokeStyle: colours.actual, lineWidth: 1.5 });
  pen.stroke();
  disc(placeAt(time), 4, colours.actual);
  Object.assign(pen, { fillStyle: faint(theme.text, 0.85), textAlign: "center" });
  pen.fillText(dial === "xy" ? "from above" : "from the front", x, y + size + 10);
}
