// Runs before the application's scripts, and stamps each state that it sends with the time.
// An action may send several states at once, over several connections, so they can arrive in any
// order. The stamps let the site keep the newest, and let the check wait until that has arrived.
(() => {
  const send = window.fetch;
  const lastStamp = Symbol.for("webassay.lastStamp");
  window.fetch = (address, options) => {
    if (address !== "/api/state" || options?.method !== "PUT") return send(address, options);
    // Microseconds by the clock that all tabs share. No two in one page are the same.
    window[lastStamp] = Math.max(Date.now() * 1000, (window[lastStamp] ?? 0) + 1);
    return send(`${address}?stamp=${window[lastStamp]}`, options);
  };
})();
