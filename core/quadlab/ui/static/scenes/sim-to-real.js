// One flight against the band that it must stay in, or the random worlds side by side.

import { clamp, faint } from "../dom.js";
import { Flight } from "../flight.js";
import { box, joined, line, patch, planeScene, words } from "../plane.js";
import { aboveGround, crafts } from "./side/craft.js";
import { planarScene, poseAt } from "./side/planar.js";

const TILE = { left: -0.9, right: 3.5, top: 2.4 }; // m that each world's tile shows
const GAP = 5; // px

const mark = (fault) => (fault ? `✗ ${fault}` : "✓ good");

function oneWorld(shown) {
  const { flight, colours } = shown;
  const { aim, band, fault, inAssignment, judgedFrom } = flight.scene;
  const colour = aim ? colours.good : colours.target;
  const scene = planarScene(shown, { left: -1.2, right: 3.8, top: 2.7 });
  const { top, right, perPixel } = scene.view;
  const label = (x, text, colour, more) => words([x], [top - 16 * perPixel], [text], colour, more);
  const strip = box(band[0], 0, band[1], top + 1);
  return {
    ...scene,
    still: [
      patch(...joined([strip]), faint(colour, 0.16)),
      line(...joined([strip]), colour, { width: 1, dash: "dash" }),
      label(band[0] - 6 * perPixel, aim ? "park here" : `stay here from ${judgedFrom} s`, shown.theme.text, {
        textposition: "middle left",
        opacity: 0.75,
      }),
      // An assignment or a challenge has its own goal, which a "good" flight may miss.
      label(right - 8 * perPixel, inAssignment || aim ? "" : mark(fault), colours[fault ? "bad" : "good"], {
        size: shown.width < 500 ? 13 : 18,
        weight: 600,
        textposition: "middle left",
      }),
      ...scene.still,
    ],
  };
}

/** A grid of tiles, laid out in pixels from the bottom left. */
function manyWorlds({ flight, theme, colours, width, height, act }) {
  const { worlds, band } = flight.scene;
  const roomy = width >= 600;
  const heading = roomy ? 34 : 26;
  const columns = Math.min(roomy ? 5 : 4, Math.ceil(Math.sqrt(worlds.shown.length)));
  const [across, up] = [(width - GAP) / columns, (height - heading) / Math.ceil(worlds.shown.length / columns)];
  const [caption, title] = roomy ? [18, 10] : [0, 6];
  const [xScale, zScale] = [(across - GAP) / (TILE.right - TILE.left), (up - GAP - caption - title) / TILE.top];
  const size = (roomy ? 0.5 : 0.7) * Math.min(xScale, 1.3 * zScale); // px, half the span

  const tiles = worlds.shown.map((world, index) => {
    const [left, bottom] = [
      GAP + across * (index % columns),
      height - heading - up * (1 + Math.floor(index / columns)) + GAP,
    ];
    const [right, top, floor] = [left + across - GAP, bottom + up - GAP, bottom + caption];
    const xOf = (x) => left + (x - TILE.left) * xScale;
    const track = new Flight({ dt: worlds.dt, signals: world.signals });
    const pose = (time) => {
      const { x, z, tilt } = poseAt(track, time);
      // A craft that leaves its tile is held at the edge, so that it is not taken for a neighbour.
      const place = { x: clamp(xOf(x), left + size, right - size), z: Math.min(floor + z * zScale, top - size / 2) };
      return aboveGround({ ...place, tilt, size, stopped: z <= 0 }, floor);
    };
    return { ...world, number: index + 1, left, bottom, right, top, floor, xOf, pose };
  });
  const groups = ["good", "bad"].map((role) => [
    colours[role],
    tiles.filter(({ fault }) => Boolean(fault) === (role === "bad")),
  ]);
  const outlines = (some, outline) => joined(some.map(outline));
  const labels = (some, place, text, colour, more) =>
    words(...[0, 1].map((axis) => some.map((tile) => place(tile)[axis])), some.map(text), colour, more);
  const first = worlds.count > tiles.length ? ` (the first ${tiles.length} are shown)` : "";

  return {
    layout: {
      margin: { l: 0, r: 0, t: 0, b: 0 },
      xaxis: { range: [0, width], visible: false },
      yaxis: { range: [0, height], visible: false },
    },
    still: [
      words(
        [GAP + 4],
        [height - heading / 2],
        [`${worlds.good} of ${worlds.count} worlds are good${first}`],
        theme.text,
        { size: roomy ? 16 : 13, weight: 600, textposition: "middle right" },
      ),
      ...(roomy
        ? [
            words([width - 10], [height - heading / 2], ["Click one to look closer"], theme.text, {
              opacity: 0.7,
              textposition: "middle left",
            }),
          ]
        : []),
      patch(
        ...outlines(tiles, (tile) => box(tile.xOf(band[0]), tile.floor, tile.xOf(band[1]), tile.top)),
        faint(colours.target, 0.28),
      ),
      ...groups.flatMap(([colour, some]) => [
        patch(...outlines(some, (tile) => box(tile.left, tile.bottom, tile.right, tile.top)), faint(colour, 0.1)),
        patch(
          ...outlines(some, (tile) => box(tile.left, tile.bottom, tile.right, Math.max(tile.floor, tile.bottom + 2))),
          faint(colour, 0.2),
        ),
        labels(
          some,
          (tile) => [tile.left + 4, tile.top - (roomy ? 11 : 8)],
          ({ fault }) => (roomy ? mark(fault) : mark(fault)[0]),
          colour,
          { size: 12, weight: 600, textposition: "middle right" },
        ),
      ]),
      labels(
        roomy ? tiles : [],
        (tile) => [(tile.left + tile.right) / 2, tile.bottom + caption / 2],
        ({ lag, delay }) => `lag ${lag.toFixed(0)}, delay ${delay.toFixed(0)} ms`,
        theme.text,
        { size: 11, opacity: 0.85 },
      ),
    ],
    moving: (time) =>
      groups.flatMap(([colour, some]) =>
        crafts(
          some.map((tile) => tile.pose(time)),
          time,
          colour,
          theme,
        ),
      ),
    click({ x, y }) {
      const tile = tiles.find(({ left, bottom, right, top }) => x >= left && x <= right && y >= bottom && y <= top);
      if (tile) act("world", { number: tile.number });
    },
  };
}

export const create = planeScene((shown) => (shown.flight.scene.worlds ? manyWorlds(shown) : oneWorld(shown)));
