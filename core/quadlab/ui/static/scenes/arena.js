// The arena's 3-D view: a canvas, its cameras, the sound and the snapshot.

import { clamp, download, element, icon, reducedMotion } from "../dom.js";
import { Rig } from "./arena/camera.js";
import { paintInvitation, paintRipple } from "./arena/invitation.js";
import { paint } from "./arena/picture.js";
import { MotorSound } from "./arena/sound.js";

// Each choice's views, from the left.
const CAMERAS = { Orbit: ["Orbit"], Chase: ["Chase"], Top: ["Top"], Side: ["Side"], "Top + side": ["Top", "Side"] };
const SNAPSHOT = { width: 1280, height: 720, layoutWidth: 960 };

/** The second click of a double click says nothing new. */
const isNear = (click, tap) => tap && Math.hypot(click.offsetX - tap.offsetX, click.offsetY - tap.offsetY) < 12;

export function create(host, { colours, act }) {
  const canvas = element("canvas");
  const pen = canvas.getContext("2d", { alpha: false });
  const sound = new MotorSound();
  const rigs = [new Rig()];
  let shown, size, pressed, tap;
  let [now, stale] = [0, true];

  const cameraButtons = Object.keys(CAMERAS).map((name) => element("button", { onclick: () => choose(name) }, name));
  const soundButton = element(
    "button",
    { title: "Motor sound", "aria-label": "Motor sound", "aria-pressed": false },
    icon("sound"),
  );
  const photoButton = element(
    "button",
    { title: "Save this frame as a JPEG", "aria-label": "Save picture", onclick: snapshot },
    icon("photo"),
  );
  soundButton.onclick = () => (soundButton.ariaPressed = sound.toggle());
  const overlay = element(
    "div",
    { className: "ql-overlay" },
    element("div", {}, ...cameraButtons),
    element("div", {}, soundButton, photoButton),
  );
  overlay.onclick = () => overlay.classList.toggle("ql-open"); // A small picture has one button until it is tapped.
  host.append(canvas, overlay);
  choose("Orbit");

  function choose(name) {
    rigs.length = CAMERAS[name].length;
    CAMERAS[name].forEach((view, index) => (rigs[index] ??= new Rig()).choose(view));
    if (shown) rigs.forEach((rig) => rig.frame(shown));
    for (const button of cameraButtons) button.ariaPressed = button.textContent === name;
    stale = true;
  }

  const takesTaps = () => shown?.actions.includes("go");
  const rigAt = ({ offsetX }) => rigs[clamp(Math.floor((offsetX / size[0]) * rigs.length), 0, rigs.length - 1)];

  /** Paint each view into its share of the width. Only the first has the key and the banners. */
  function paintViews(onto, width, height, more) {
    rigs.forEach((rig, index) => {
      const share = Math.ceil(width / rigs.length);
      onto.save();
      onto.translate(index * share, 0);
      onto.beginPath();
      onto.rect(0, 0, share, height);
      onto.clip();
      const title = rigs.length > 1 ? rig.name : "";
      paint(onto, rig.camera(share, height), { ...shown, colours, title, isFirst: !index, ...more }, now);
      onto.restore();
    });
  }

  canvas.onpointerdown = (down) => {
    canvas.setPointerCapture(down.pointerId);
    let last = down;
    pressed = { dragged: false };
    canvas.onpointermove = (move) => {
      const slack = down.pointerType === "mouse" ? 5 : 12; // px: a finger never lands quite still
      pressed.dragged ||= Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) > slack;
      if (!pressed.dragged) return;
      if (rigs.length === 1) rigs[0].turn((last.clientX - move.clientX) * 0.008, (move.clientY - last.clientY) * 0.006);
      last = move;
    };
  };
  canvas.onpointerup = canvas.onpointercancel = () => (canvas.onpointermove = null);
  canvas.onclick = (click) => {
    if (pressed?.dragged || (click.detail > 1 && isNear(click, tap)) || !takesTaps()) return;
    const [rig, share] = [rigAt(click), size[0] / rigs.length];
    const camera = rig.camera(share, size[1]);
    const [x, y, z] = rig.placeAt(camera, click.offsetX % share, click.offsetY, shown.flight, now);
    for (const one of rigs) one.staysPut = true;
    [tap, stale] = [{ offsetX: click.offsetX, offsetY: click.offsetY, moment: performance.now() }, true];
    act("go", { x, y, z });
  };
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // A plain wheel scrolls the page.
    event.preventDefault();
    rigAt(event).zoomBy(Math.exp(clamp(event.deltaY, -30, 30) * 0.006));
  };

  function snapshot() {
    const picture = element("canvas", { width: SNAPSHOT.width, height: SNAPSHOT.height });
    const scale = SNAPSHOT.width / SNAPSHOT.layoutWidth;
    const snapshotPen = picture.getContext("2d");
    snapshotPen.scale(scale, scale);
    paintViews(snapshotPen, SNAPSHOT.layoutWidth, SNAPSHOT.height / scale, { captioned: true });
    picture.toBlob(
      (blob) => {
        const address = URL.createObjectURL(blob);
        download(address, "quadlab-arena.jpg");
        setTimeout(() => URL.revokeObjectURL(address), 10000);
      },
      "image/jpeg",
      0.93,
    );
  }

  function shake(energy) {
    const reach = clamp(energy / 40, 0, 8);
    const frames = [1, -0.9, 0.7, -0.5, 0.3, -0.15, 0].map((share, i) => ({
      translate: `${share * reach}px ${(i % 3 ? -0.6 : 0.6) * share * reach}px`,
    }));
    if (!reducedMotion()) host.animate(frames, 400);
  }

  return {
    update(next) {
      shown = next;
      const ratio = Math.min(devicePixelRatio, 2);
      if (!shown.isPreview || !size) size = [host.clientWidth, host.clientHeight];
      const [width, height] = size.map((length) => Math.round(length * ratio));
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      pen.setTransform(ratio, 0, 0, ratio, 0, 0);
      for (const rig of rigs) rig.frame(shown, size[0] / rigs.length, size[1]);
      canvas.title = `${takesTaps() ? "Click to send the craft there. " : ""}Drag to look around. Ctrl + scroll zooms.`;
      canvas.style.cursor = takesTaps() ? "crosshair" : "";
      stale = true;
    },
    draw(time, playing, visible) {
      sound.follow(shown.flight, time, playing);
      const impact = playing && shown.flight.scene.impacts.find(([at]) => now < at && at <= time);
      if (impact) shake(impact[1]);
      const moved = rigs.filter((rig) => rig.follow(shown.flight, time)).length > 0;
      stale ||= moved || time !== now;
      now = time;
      if (!visible || !stale) return;
      paintViews(pen, ...size);
      if (takesTaps() && !tap && !shown.flight.scene.trips.length)
        paintInvitation(pen, size, shown, colours.second, time);
      stale = Boolean(tap) && paintRipple(pen, tap, colours.second);
    },
    destroy: () => sound.close(),
  };
}
