defaults:
  start_url: "{{base}}/"
tasks:
  - id: monaco.rewrite
    goal: |-
      Replace the whole script with this one, and save it:
      function half(price) {
        return price / 2;
      }
    checks:
      - text_matches: {selector: "#state", pattern: '^Saved: function half\(price\) \{\n +return price / 2;\n\}$'}
    solution:
      - fill("textbox 'Editor content'", "function half(price) {\n  return price / 2;\n}")
      - click("button 'Save'")

  - id: monaco.find-and-replace
    goal: Replace every "price" in the script with "amount", and save it.
    checks:
      - text_matches: {selector: "#state", pattern: '(?s)^Saved: const rate.*withTax\(amount\).*return amount \+ amount \* rate;'}
    solution:
      - press("textbox 'Editor content'", "ControlOrMeta+f")
      - click("button 'Toggle Replace'")
      - fill("textbox 'Find'", "price")
      - fill("textbox 'Replace'", "amount")
      - click("button 'Replace All")
      - click("button 'Save'")

  - id: monaco.command-palette
    goal: Comment out the line that logs the tax rate, and save the script.
    checks:
      - text_matches: {selector: "#state", pattern: '^Saved: const rate = 0.25;\nfunction withTax\(price\) \{\n *// *console.log.*\n  return'}
    solution:
      - press("textbox 'Editor content'", "ArrowDown")
      - keyboard_press("ArrowDown")
      - keyboard_press("F1")
      - keyboard_type("line comment")
      - click("option 'Toggle Line Comment")
      - click("button 'Save'")

  - id: monaco.rename-symbol
    goal: Rename the constant "rate" to "vat", leave the logged words as they are, and save the script.
    checks:
      - text_matches: {selector: "#state", pattern: '(?s)^Saved: const vat = .*"tax rate", vat\).*price \* vat;'}
    solution:
      - press("textbox 'Editor content'", "Control+ArrowRight")
      - keyboard_press("ArrowRight")
      - keyboard_press("Shift+F10")
      - click("menuitem 'Rename Symbol")
      - fill("textbox 'Rename input", "vat")
      - keyboard_press("Enter")
      - click("button 'Save'")
