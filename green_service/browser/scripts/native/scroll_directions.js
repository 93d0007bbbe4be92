// Returns the directions in which an element can still scroll. <html> stands for its whole frame.
(element) => {
  const isRoot = element === document.documentElement;
  const { overflowX, overflowY } = getComputedStyle(element);
  let allowed = [overflowX, overflowY].map((overflow) => overflow !== "clip");
  if (isRoot) {
    // The body's overflow applies to the frame, unless <html> has one of its own.
    const style = getComputedStyle(overflowY === "visible" ? (document.body ?? element) : element);
    allowed = [style.overflowX, style.overflowY].map((overflow) => !["hidden", "clip"].includes(overflow));
  } else if (element === document.body && getComputedStyle(document.documentElement).overflowY === "visible") {
    return [];
  } else if (overflowX !== overflowY) {
    allowed = [overflowX, overflowY].map((overflow) => overflow !== "hidden");
  }

  const panel = isRoot ? (document.scrollingElement ?? element) : element;
  const slack = 2; // Rounding leaves a pixel or so of room in many a panel that fits its content.
  const left = getComputedStyle(element).direction === "rtl"
    ? panel.scrollWidth - panel.clientWidth + panel.scrollLeft
    : panel.scrollLeft;
  // A reversed column, as in a chat, counts from its bottom, and so has a position below zero.
  const top = getComputedStyle(element).flexDirection === "column-reverse" && !isRoot
    ? panel.scrollHeight - panel.clientHeight + panel.scrollTop
    : panel.scrollTop;
  const room = {
    up: allowed[1] && top > slack,
    down: allowed[1] && panel.scrollHeight - panel.clientHeight - top > slack,
    left: allowed[0] && left > slack,
    right: allowed[0] && panel.scrollWidth - panel.clientWidth - left > slack,
  };
  return Object.keys(room).filter((direction) => room[direction]);
}
