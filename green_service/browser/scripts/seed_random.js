// Runs in the page's own world, before its scripts, and replaces Math.random with a seeded one.
// The generator is a counter, whose bits are mixed by MurmurHash3's last step.
(seed) => {
  const mix = (number) => {
    let bits = Math.imul(number ^ (number >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (bits ^ (bits >>> 16)) >>> 0;
  };

  // Each document of a site starts at another place. Otherwise a page that makes its ids at random
  // would make the same ones again after a reload.
  const countThisDocument = () => {
    try {
      const count = Number(localStorage.getItem("webassay-random")) + 1;
      localStorage.setItem("webassay-random", count);
      return count;
    } catch {
      return 0; // A sandboxed frame has no storage.
    }
  };

  let counter;
  Math.random = () => {
    counter ??= mix(mix(seed) + countThisDocument());
    counter = (counter + 0x9e3779b9) | 0;
    return mix(counter) / 2 ** 32;
  };
}
