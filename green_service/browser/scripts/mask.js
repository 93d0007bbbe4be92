// Draws dots in place of any text or value that holds a secret. It runs in an isolated world,
// where the page cannot see its argument.
(secrets) => {
  const holds = (text) => secrets.some((secret) => `${text}`.toLowerCase().includes(secret.toLowerCase()));
  const roots = [document];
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
