tasks:
  - id: mui.select-and-autocomplete
    goal: Make the ticket urgent, assign it to Marta Quist, and save it.
    start_url: "{{base}}/?view=ticket"
    checks:
      - text_matches: {selector: "#state", pattern: "^Saved: Urgent, Marta Quist$"}
    solution:
      - click("combobox 'Priority")
      - click("option 'Urgent'")
      - fill("combobox 'Assignee'", "Marta")
      - click("option 'Marta Quist'")
      - click("button 'SAVE'")

  - id: mui.date-picker
    goal: Move the deadline to 15 April 2031, and save it.
    start_url: "{{base}}/?view=deadline"
    checks:
      - text_matches: {selector: "#state", pattern: "^Saved: 2031-04-15$"}
    solution:
      - click("button 'Choose date")
      - click("button 'Next month'")
      - click("gridcell '15'")
      - click("button 'SAVE'")

  - id: mui.switch-and-slider
    goal: Have alerts play a sound at volume 70, stop the weekly digest, and save the settings.
    start_url: "{{base}}/?view=settings"
    checks:
      - text_matches: {selector: "#state", pattern: "^Saved: sound true, volume 70, digest false$"}
    solution:
      - click("tab 'ALERTS'")
      - click("switch 'Play a sound'")
      - press("slider 'Volume'", "ArrowRight")
      - press("slider 'Volume'", "ArrowRight")
      - click("checkbox 'Weekly digest'")
      - click("button 'SAVE'")

  - id: mui.sticky-table-and-toast
    goal: Delete the ticket T-150. Then undo that, and delete T-105 instead.
    start_url: "{{base}}/?view=queue"
    checks:
      - text_matches: {selector: "#state", pattern: "^Deleted: T-105$"}
    solution:
      - click("button 'Delete T-150'")
      - click("button 'YES, DELETE'")
      - click("button 'UNDO'")
      - click("button 'Delete T-105'")
      - click("button 'YES, DELETE'")

  - id: mui.upload-in-drawer
    goal: Attach orders.csv to the ticket.
    start_url: "{{base}}/?view=attachments"
    attachments: [attachments/orders.csv]
    checks:
      - text_matches: {selector: "#state", pattern: "^Attached: orders.csv, 45 bytes$"}
    solution:
      - click("button 'ATTACHMENTS'")
      - upload_file("button 'CHOOSE A FILE", "orders.csv")
      - click("button 'ADD TO TICKET'")
