// The stream of updates from signtrack view, which is reopened whenever it fails or falls silent.

const PATIENCE_MS = 5000;
const RETRY_MS = 1000;

// `show` has a function for each kind of update. `silence` is also called when the stream is lost.
export function follow(path, show) {
  let source, timer;

  function after(delayMs, action) {
    clearTimeout(timer);
    timer = setTimeout(action, delayMs);
  }

  function lost() {
    source.close();
    show.silence("No answer from signtrack view. Trying again…");
    after(RETRY_MS, connect);
  }

  // A page that nobody can see lets go of the service, as a closed one does.
  function connect() {
    source?.close();
    clearTimeout(timer);
    if (document.hidden) return show.silence("Connecting…");
    source = new EventSource(path);
    source.onerror = lost;
    source.onmessage = ({ data }) => {
      const [name, content] = JSON.parse(data);
      after(PATIENCE_MS, lost);
      show[name](content);
    };
    after(PATIENCE_MS, lost);
  }

  document.addEventListener("visibilitychange", connect);
  connect();
}
