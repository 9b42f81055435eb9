// Asks for pictures and cards one at a time, each small enough to cross the link quickly. So they never queue
// ahead of the limit.

const INTERVAL_MS = 100;
const CROSSING_MS = 400; // how long an answer may occupy the link
const PATIENCE_MS = 10000;
const RETRY_MS = 1000;
const [LEAST_PX, FIRST_PX, MOST_PX] = [160, 320, 960];
const MOST_GROWTH = 1.25;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// `held` says what the page has already. `show` is given each answer, and when it was asked for.
export async function keepAsking(held, show) {
  let px = FIRST_PX;
  while (true) {
    const askedAt = performance.now();
    if (document.hidden) {
      await pause(RETRY_MS);
      continue;
    }
    try {
      const query = new URLSearchParams({ px: Math.round(px), ...held() });
      const answer = await (await fetch(`glimpse?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) })).json();
      // A picture's bytes go with the square of its side.
      const fitting = Math.min(Math.sqrt(CROSSING_MS / (performance.now() - askedAt)), MOST_GROWTH);
      if (answer.picture?.preview.jpeg) px = Math.min(Math.max(px * fitting, LEAST_PX), MOST_PX);
      await show(answer, askedAt);
      await pause(askedAt + INTERVAL_MS - performance.now());
    } catch {
      px = LEAST_PX; // the stream of news tells of a lost link, and the picture's age does too
      await pause(RETRY_MS);
    }
  }
}
