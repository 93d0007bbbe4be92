tasks:
  - id: antd.virtual-select-and-cascader
    goal: Send the shipment from Dock 24 to Lima in Peru, and save it.
    start_url: "{{base}}/?view=shipment"
    checks:
      - text_matches: {selector: "#state", pattern: "^Saved: Dock 24, Peru / Lima$"}
    solution:
      - click("combobox 'Dock'")
      - hover("generic 'Dock 3'")
      - scroll(0, 640)
      - click("generic 'Dock 24'")
      - click("combobox 'Destination'")
      - click("menuitemcheckbox 'Peru")
      - click("menuitemcheckbox 'Lima'")
      - click("button 'Save'")

  - id: antd.date-range
    goal: Record that the warehouse is closed from 18 March to 16 April 2031.
    start_url: "{{base}}/?view=closure"
    checks:
      - text_matches: {selector: "#state", pattern: "^Closed: 2031-03-18 to 2031-04-16$"}
    solution:
      - click("textbox 'Closed")
      - click("cell '18'")
      - 'click("cell ''16'' #2")'
      - click("button 'Save'")

  - id: antd.virtual-table
    goal: Write off the pallet P-40.
    start_url: "{{base}}/?view=stock"
    checks:
      - text_matches: {selector: "#state", pattern: "^Written off: P-40$"}
    solution:
      - scroll(0, 2000)
      - click("button 'Write off P-40'")
      - click("button 'OK'")

  - id: antd.context-menu
    goal: Rename the shelf "Spare parts" to "Bearings".
    start_url: "{{base}}/?view=shelves"
    checks:
      - text_matches: {selector: "#state", pattern: "^Shelves: Cables, Bearings, Tools$"}
    solution:
      - click("generic 'Spare parts'", button="right")
      - click("menuitem 'Rename'")
      - fill("textbox 'New name'", "Bearings")
      - click("button 'OK'")

  - id: antd.upload-in-drawer
    goal: Import the orders in orders.csv.
    start_url: "{{base}}/?view=orders"
    attachments: [attachments/orders.csv]
    checks:
      - text_matches: {selector: "#state", pattern: "^Imported: orders.csv, 45 bytes$"}
    solution:
      - click("button 'Import orders'")
      - upload_file("button 'Choose a file'", "orders.csv")
      - click("button 'Start import'")
