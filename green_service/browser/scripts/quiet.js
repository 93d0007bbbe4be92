// Runs in a frame's isolated world, and resolves once the frame has been quiet twice in a row, or
// after `capMs`. Quiet means that no timer or movement is due within `windowMs` of the start.
async ({ windowMs, capMs, paints }) => {
  const now = () => performance.now();
  const start = now();
  const deadline = start + windowMs;
  // timers.js answers this from the page's own world.
  const isIdleUntil = (detail) =>
    !performance.dispatchEvent(new CustomEvent("webassay-is-idle", { detail, cancelable: true }));
  // With no answer, the frame may not run scripts, and our own timers would never fire in it.
  if (!isIdleUntil(-Infinity)) return;

  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  // All worlds draw the ids of animation frames from one counter, so a gap is the page's doing.
  let lastFrameId = 0;
  const pageWantsFrame = () => {
    const id = requestAnimationFrame(() => {});
    cancelAnimationFrame(id);
    if (id > lastFrameId + 1) return true;
    lastFrameId = id;
    return false;
  };
  // Resolves after the next paint. A hidden frame never paints, hence the timer.
  const painted = () => new Promise((resolve) => {
    lastFrameId = requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 100);
  });
  const animating = (animation) =>
    animation.playState === "running" && animation.effect?.getComputedTiming().endTime < Infinity;

  let lastScroll = -Infinity;
  const onScroll = () => (lastScroll = now());
  addEventListener("scroll", onScroll, { capture: true, passive: true });
  for (let paint = 0; paint < paints; paint++) await painted();
  for (let quiet = 0; quiet < 2 && now() < start + capMs; ) {
    const wantsFrame = now() < deadline && pageWantsFrame();
    const moving = now() < deadline && (
      now() - lastScroll < 50 ||
      document.getAnimations().some(animating) ||
      [...document.images].some((image) => !image.complete && image.loading !== "lazy")
    );
    // A timer that is due counts even past the deadline: a busy machine only made it late.
    quiet = wantsFrame || moving || !isIdleUntil(deadline) ? 0 : quiet + 1;
    if (wantsFrame) await painted();
    else if (quiet < 2) await pause(quiet ? 0 : 8);
  }
  removeEventListener("scroll", onScroll, { capture: true });
}
