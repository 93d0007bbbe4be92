// Runs in the page's own world, before its scripts, and hands the page's calls that copy over to
// copies.js. The browser has one clipboard for all episodes, so they must not reach it.
//
// It leaves no name behind, and takes now every built-in that it needs later.
(() => {
  const { apply } = Reflect;
  const { CustomEvent, Clipboard, ClipboardItem } = window;
  const { toLowerCase } = String.prototype;
  const dispatch = performance.dispatchEvent.bind(performance);
  // Returns whether copies.js took the call. If it did not, the browser deals with it.
  const handOver = (type, detail) =>
    !dispatch(new CustomEvent(type, { __proto__: null, detail, cancelable: true }));
  const wrap = (owner, name, call) => {
    owner[name] = new Proxy(owner[name], { __proto__: null, apply: call });
  };

  wrap(Document.prototype, "execCommand", (native, self, args) => {
    const command = typeof args[0] === "string" && apply(toLowerCase, args[0], []);
    const copies = self === document && (command === "copy" || command === "cut");
    return (copies && handOver("webassay-copy-selection", command)) || apply(native, self, args);
  });

  if (!Clipboard) return; // Only a secure origin has it.
  const { getType } = ClipboardItem.prototype;
  const { text } = Blob.prototype;
  const textOf = async (item, type) => {
    try {
      return await apply(text, await apply(getType, item, [type]), []);
    } catch {
      return ""; // The item has nothing of that type.
    }
  };
  wrap(Clipboard.prototype, "writeText", async (native, self, args) => {
    if (!(args.length && handOver("webassay-write", { "text/plain": `${args[0]}` }))) {
      await apply(native, self, args);
    }
  });
  wrap(Clipboard.prototype, "write", async (native, self, args) => {
    const item = args[0]?.[0];
    const content = { "text/plain": await textOf(item, "text/plain"), "text/html": await textOf(item, "text/html") };
    if (!(item && handOver("webassay-write", content))) await apply(native, self, args);
  });
})();
