// Runs before a page's own scripts, and tracks the work that the page has scheduled.
// BrowserGym sleeps for a fixed time after an action. `settled` returns as soon as nothing more
// is due within that time, so the page is seen in the state that the sleep would have shown.
(() => {
  const key = Symbol.for("webassay.activity");
  if (window[key]) return;
  const { setTimeout, requestAnimationFrame } = window;
  const now = performance.now.bind(performance);
  const skipTo = window[Symbol.for("webassay.skipTo")]; // skipping_clock.js, where it is allowed
  const timers = new Map(); // id -> when it is next due
  const frames = new Set(); // ids of the animation frames that are still to run
  const requests = new Set(); // each is { started }
  let lastMovement = -Infinity;

  // A proxy keeps the function's name, length and "[native code]", which some libraries test.
  const wrap = (owner, name, apply) => (owner[name] = new Proxy(owner[name], { apply }));

  for (const name of ["setTimeout", "setInterval"]) {
    wrap(window, name, (native, _, [handler, delay, ...rest]) => {
      const period = Math.max(0, Number(delay) || 0);
      const id = native.call(window, function (...args) {
        if (name === "setInterval") timers.set(id, now() + period);
        else timers.delete(id);
        if (typeof handler === "function") return handler.apply(this, args);
        return (0, eval)(`${handler}`); // This form of eval runs the text in the global scope.
      }, delay, ...rest);
      timers.set(id, now() + period);
      return id;
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(window, name, (native, _, [id]) => {
      timers.delete(Number(id));
      return native.call(window, id);
    });
  }
  wrap(window, "requestAnimationFrame", (native, _, [handler]) => {
    const id = native.call(window, (time) => {
      frames.delete(id);
      return handler(time);
    });
    frames.add(id);
    return id;
  });
  wrap(window, "cancelAnimationFrame", (native, _, [id]) => {
    frames.delete(id);
    return native.call(window, id);
  });

  // Notes that a request has begun, and returns the function that notes its end.
  const beginRequest = () => {
    const request = { started: now() };
    requests.add(request);
    return () => requests.delete(request);
  };
  const tracked = (native, self, args) => Reflect.apply(native, self, args).finally(beginRequest());
  wrap(window, "fetch", tracked);
  for (const body of ["json", "text", "blob", "arrayBuffer"]) wrap(Response.prototype, body, tracked);
  wrap(XMLHttpRequest.prototype, "send", (native, request, args) => {
    const end = beginRequest();
    request.addEventListener("loadend", end, { once: true });
    try {
      return Reflect.apply(native, request, args);
    } catch (error) {
      end();
      throw error;
    }
  });
  addEventListener("scroll", () => (lastMovement = now()), { capture: true, passive: true });

  // The elements that listen for clicks, which facts.js cannot find out in any other way.
  const clickable = new WeakSet();
  wrap(EventTarget.prototype, "addEventListener", (native, target, args) => {
    if (target && ["click", "mousedown", "mouseup"].includes(args[0])) clickable.add(target);
    return Reflect.apply(native, target, args);
  });

  const pause = (ms) => new Promise((resolve) => setTimeout.call(window, resolve, ms));
  // Resolves after the next paint. A hidden frame never paints, hence the timer.
  const painted = () => new Promise((resolve) => {
    requestAnimationFrame.call(window, () => setTimeout.call(window, resolve));
    setTimeout.call(window, resolve, 100);
  });
  const animating = (animation) =>
    animation.playState === "running" && animation.effect?.getComputedTiming().endTime < Infinity;

  // Resolves once the page has been quiet twice in a row, or after `requestMs` at most. Quiet means
  // that no request is open, and that no timer or movement is due within `windowMs` of the start.
  async function settled(windowMs, requestMs, paints) {
    const start = now();
    let deadline = start + windowMs;
    // A request that was open long before the action is a long poll or a stream.
    const awaited = ({ started }) => started > start - 1000 && started <= start + windowMs;
    for (let i = 0; i < paints; i++) await painted();
    for (let quiet = 0; quiet < 2 && now() < start + requestMs; ) {
      const loading = [...requests].some(awaited);
      if (loading) deadline = Math.max(deadline, now() + 50); // time to show what arrives
      // A timer that is due counts even past the deadline: a busy machine only made it late.
      const nextTimer = Math.min(...timers.values());
      const due = nextTimer <= deadline;
      const moving = now() < deadline && (
        frames.size > 0 ||
        now() - lastMovement < 50 ||
        document.getAnimations().some(animating) ||
        [...document.images].some((image) => !image.complete && image.loading !== "lazy")
      );
      quiet = loading || due || moving ? 0 : quiet + 1;
      // What moves frame by frame is not skipped. With fewer frames, chained animations end late.
      if (skipTo && due && !loading && !moving) {
        await skipTo(nextTimer);
      } else if (quiet < 2) {
        await pause(quiet ? 0 : 8);
      }
    }
  }

  Object.defineProperty(window, key, { value: { settled, painted, clickable } });
})();
