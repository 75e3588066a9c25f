// What the parts of a page share: the playhead, the flight under it, and the player that shows that flight.

const followers = new Set();
let now = 0;

/** The player fills these in. `content` is what the server last sent it, and `preview(shown)` covers that.
While a preview is shown, `previewed` holds its metrics. */
export const stage = { flight: null, content: null, preview: null, previewed: null };

export function setPlayhead(time) {
  now = time;
  for (const follow of followers) follow(time);
}

export const playhead = () => now;

/** Returns the function that stops following. */
export function followPlayhead(follow) {
  followers.add(follow);
  return () => followers.delete(follow);
}
