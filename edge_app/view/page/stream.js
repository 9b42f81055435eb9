// The stream of news from signtrack view, which is reopened whenever it fails, falls silent or falls behind.

// The service speaks each second, and its silence is reported after two.
export const OLD_MS = 2500;
const PATIENCE_MS = 8000;
const PROMPT_MS = 1000;
const RETRY_MS = 1000;
const CHECK_MS = 250;

// `show` has a function for each kind of update. `age` is called after each, and often in between, with the age of
// the newest in ms. `silence` is also called when the stream is lost.
export function follow(path, show) {
  let source, retry, promptAt, newestAt = null;

  function lost() {
    source.close();
    newestAt = null;
    show.silence("No answer from signtrack view. Trying again…");
    retry = setTimeout(connect, RETRY_MS);
  }

  function check() {
    if (newestAt === null) return;
    const ageMs = performance.now() - newestAt;
    if (ageMs > PATIENCE_MS) return lost();
    show.age(ageMs);
    // Starting afresh drops whatever is queued on the link, and any drift between the two clocks.
    if (performance.now() - promptAt > PATIENCE_MS) connect();
  }

  // A page that nobody can see lets go of the service, as a closed one does.
  function connect() {
    source?.close();
    clearTimeout(retry);
    if (document.hidden) {
      newestAt = null;
      return show.silence("Connecting…");
    }
    const askedAt = (promptAt = performance.now());
    newestAt ??= askedAt;
    source = new EventSource(path);
    source.onerror = lost;
    source.onmessage = ({ data }) => {
      // It left `sentMs` after the request arrived. So it is no older than this says, whatever the two clocks show.
      const [name, content, sentMs] = JSON.parse(data);
      newestAt = askedAt + sentMs;
      if (performance.now() - newestAt < PROMPT_MS) promptAt = newestAt;
      show[name](content);
      check();
    };
  }

  document.addEventListener("visibilitychange", connect);
  setInterval(check, CHECK_MS);
  connect();
}
