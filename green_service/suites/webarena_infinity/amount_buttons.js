// Two of paypal-my-wallet's buttons put an amount into a field, by a handler that is written
// anew for each amount. The page's script policy cannot allow those, so this does their work.
addEventListener("click", ({ target }) => {
  const handler = target.closest?.("[onclick]")?.getAttribute("onclick") ?? "";
  const found = /^document\.getElementById\('([\w-]+)'\)\.value='([\d.-]+)'$/.exec(handler);
  if (found) document.getElementById(found[1]).value = found[2];
}, true);
