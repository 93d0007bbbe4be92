// Runs before a page's own scripts, and gives the page a clock that can be put forward.
// The date and the timers follow it, so a page that has nothing else under way is left just as a
// wait would have left it. activity.js decides when to skip.
(() => {
  const key = Symbol.for("webassay.skipTo");
  if (window[key]) return;
  const LONGEST_DELAY = 2 ** 31 - 1;
  const SHORTEST_PERIOD = 4; // as in the browser's own intervals
  const { setTimeout: startReal, clearTimeout: stopReal, requestAnimationFrame } = window;
  const realNow = performance.now.bind(performance);
  let skippedMs = 0;
  const now = () => realNow() + skippedMs;

  performance.now = now;
  SCRIPT("shift_clock")(() => Math.round(skippedMs));
  window.requestAnimationFrame = (handler) => requestAnimationFrame((time) => handler(time + skippedMs));

  // Each of the page's timers rests on a real timeout, which is replaced when the clock skips.
  const timers = new Map(); // id -> { due, fire, realId }
  let lastId = 0;
  function arm(timer) {
    stopReal(timer.realId);
    timer.realId = startReal(timer.fire, Math.min(Math.round(timer.due - now()), LONGEST_DELAY));
  }
  const starter = (repeats) => (handler, delay, ...args) => {
    const id = ++lastId;
    const timer = { due: now() + Math.max(delay | 0, 0) };
    timer.fire = () => {
      if (repeats) {
        // Like the browser's own, an interval keeps its beat, and leaves out the beats that it missed.
        const period = Math.max(delay | 0, SHORTEST_PERIOD);
        timer.due += period * (1 + Math.floor(Math.max(now() - timer.due, 0) / period));
        arm(timer);
      } else {
        timers.delete(id);
      }
      handler.apply(window, args); // activity.js has made a function of a handler given as text.
    };
    timers.set(id, timer);
    arm(timer);
    return id;
  };
  window.setTimeout = starter(false);
  window.setInterval = starter(true);
  window.clearTimeout = window.clearInterval = (id) => {
    stopReal(timers.get(Number(id))?.realId);
    timers.delete(Number(id));
  };

  // The browser delays a timer by 4 ms if it is set from within other timers, but not from a message.
  const channel = new MessageChannel();
  const leaveTimers = () => new Promise((resolve) => {
    channel.port1.onmessage = resolve;
    channel.port2.postMessage(null);
  });

  // Puts the clock forward to a time of `performance.now`, and resolves once what is due has run.
  async function skipTo(time) {
    await leaveTimers();
    skippedMs += Math.max(time - now(), 0);
    [...timers.values()].sort((a, b) => a.due - b.due).forEach(arm);
    await new Promise((resolve) => startReal(resolve));
  }

  Object.defineProperty(window, key, { value: skipTo });
})();
