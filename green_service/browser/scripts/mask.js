// Draws dots in place of any text or value that holds one of the secrets. It runs in an isolated
// world, where the page cannot see its argument.
(secrets) => {
  // A style can change the case and the spacing of what is shown.
  const plain = (text) => `${text}`.replace(/\s/g, "").toUpperCase();
  const wanted = secrets.map(plain);
  const holds = (text) => wanted.some((secret) => plain(text).includes(secret));
  const roots = [document]; // The loop also visits each shadow root that it adds.
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) roots.push(element.shadowRoot);
      const own = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
      if (holds(element.value ?? "") || holds(own.map((node) => node.data).join(""))) {
        element.style?.setProperty("-webkit-text-security", "disc", "important");
      }
    }
  }
}
