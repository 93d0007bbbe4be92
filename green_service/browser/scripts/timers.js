// Runs in the page's own world, before its scripts, and keeps track of when its timers are due.
// Timers are the one kind of work that neither DevTools nor an isolated world can see.
//
// It leaves no name behind: quiet.js and app.js ask their question with an event. Every built-in
// that it needs later is taken now, so a page that redefines one cannot break it.
(() => {
  const { apply } = Reflect;
  const { clearTimeout: clear } = window;
  const { preventDefault } = Event.prototype;
  const detailOf = Object.getOwnPropertyDescriptor(CustomEvent.prototype, "detail").get;
  const now = performance.now.bind(performance);
  const timers = { __proto__: null }; // id -> { due, twin }

  // A proxy keeps the function's name, length and "[native code]", which some libraries test.
  const after = (name, note) => {
    window[name] = new Proxy(window[name], {
      __proto__: null,
      apply(native, self, args) {
        const result = apply(native, self, args);
        note(native, args, result);
        return result;
      },
    });
  };

  // A twin with the same delay fires just after the page's timer, whose handler is left as it is.
  const track = (repeats) => (start, args, id) => {
    const delay = args[1] | 0;
    const fired = () => (repeats ? (timer.due = now() + delay) : delete timers[id]);
    const timer = { due: now() + delay, twin: start(fired, delay) };
    timers[id] = timer;
  };
  const forget = (_, args) => {
    const id = args[0] | 0;
    if (id in timers) clear(timers[id].twin);
    delete timers[id];
  };
  after("setTimeout", track(false));
  after("setInterval", track(true));
  after("clearTimeout", forget);
  after("clearInterval", forget);

  // The event is canceled if no timer is due by the time in its detail. All worlds share
  // `performance`, and unlike the window it keeps its listeners through `document.open()`.
  performance.addEventListener("webassay-is-idle", (event) => {
    const time = apply(detailOf, event, []);
    for (const id in timers) if (timers[id].due <= time) return;
    apply(preventDefault, event, []);
  });
})();
