// What a run between two others would look like. This is interpolation: the physics is all on the server.

// These count, name or time something, so they are taken whole from the nearer run.
const WHOLE = new Set([
  "dt",
  "dx",
  "duration",
  "events",
  "layout",
  "worlds",
  "arrival",
  "impacts",
  "crashedAt",
  "line",
]);

/** `near`, moved by `share` toward `far` wherever both have a number. */
export function blend(near, far, share) {
  if (typeof near === "number" && typeof far === "number") return near + share * (far - near);
  if (near instanceof Float32Array && far instanceof Float32Array) return blendSeries(near, far, share);
  if (!near || !far || typeof near !== "object") return near;
  if (Array.isArray(near))
    return near.length === far.length ? near.map((one, index) => blend(one, far[index], share)) : near;
  return Object.fromEntries(
    Object.entries(near).map(([key, one]) => [key, WHOLE.has(key) ? one : blend(one, far[key], share)]),
  );
}

/** Both span the same time, but not always in as many samples. */
function blendSeries(near, far, share) {
  if (!far.length) return near;
  const pace = (far.length - 1) / Math.max(near.length - 1, 1);
  return near.map((value, index) => {
    const before = Math.floor(index * pace);
    const there = far[before] + ((far[before + 1] ?? far[before]) - far[before]) * (index * pace - before);
    return value + share * (there - value);
  });
}

/** The preview at a place on a slider, from the runs on either side: {shot, values, label}.

Beside a run that goes wrong, a blend can be metres out. So there it is the nearest real run, and `label` names it. */
export function previewAt({ runs, blends }, place, metrics) {
  const [below, above] = [runs.findLast((run) => run.place <= place), runs.find((run) => run.place >= place)];
  const [near, far] = [below ?? above, above ?? below].sort(
    (one, other) => Math.abs(one.place - place) - Math.abs(other.place - place),
  );
  const [duration, other] = [near, far].map((run) => run.shot.flight.duration);
  if (near === far || !blends || near.bad || far.bad || Math.abs(duration - other) > 0.02 * duration) return near;
  const share = (place - near.place) / (far.place - near.place);
  const values = metrics.map(({ name, jumps }) => [name, blend(near.values[name], jumps || far.values[name], share)]);
  return { shot: blend(near.shot, far.shot, share), values: Object.fromEntries(values) };
}
