tasks:
  - id: shoelace.multiple-select
    goal: Set the display name to Noor and the languages to Finnish and Portuguese, and save the profile.
    start_url: "{{base}}/?view=profile"
    checks:
      - text_matches: {selector: "#state", pattern: "^Saved: Noor, fi pt$"}
    solution:
      - fill("textbox 'Display name'", "Noor")
      - click("combobox 'Languages'")
      - click("option 'Finnish'")
      - click("option 'Portuguese'")
      - keyboard_press("Escape")
      - click("button 'Save'")

  - id: shoelace.switch-and-range
    goal: Turn dark mode on and the tips off, and set the text size to 18.
    start_url: "{{base}}/?view=display"
    checks:
      - text_matches: {selector: "#state", pattern: "^Dark true, tips false, size 18$"}
    solution:
      - click("tab 'Display'")
      - click("switch 'Dark mode'")
      - click("checkbox 'Show tips'")
      - fill("slider 'Text size'", "18")

  - id: shoelace.menu-and-dialog
    goal: Change the subscription to the Team plan.
    start_url: "{{base}}/?view=plan"
    checks:
      - text_matches: {selector: "#state", pattern: "^Plan: Team$"}
    solution:
      - click("button 'Manage'")
      - click("menuitem 'Change plan'")
      - click("radio 'Team'")
      - click("button 'Confirm'")

  - id: shoelace.tree-in-drawer
    goal: Have the backups use the folder Invoices, which is in Documents.
    start_url: "{{base}}/?view=folders"
    checks:
      - text_matches: {selector: "#state", pattern: "^Folder: Invoices$"}
    solution:
      - click("button 'Choose folder'")
      - press("treeitem 'Documents'", "ArrowRight")
      - click("treeitem 'Invoices'")
      - click("button 'Use this folder'")
