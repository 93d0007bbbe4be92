// Removes the temporary attributes that marking added, with BrowserGym's own script. It then returns
// the result of scripts/facts.js, and whether this document is still the one that was marked.
// compat/browsergym.py puts the two scripts in place of the names in capitals.
() => {
  const unmark = BROWSERGYM_SCRIPT;
  const readFacts = FACTS_SCRIPT;
  unmark();
  return { ...readFacts(), marked: "browsergym_elem_counter" in window };
}
