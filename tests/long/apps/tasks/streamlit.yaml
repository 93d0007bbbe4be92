tasks:
  - id: streamlit.selects
    goal: Build the sales report for desks and lamps in the West region.
    start_url: "{{base}}/?view=sales"
    checks:
      - page_contains: "Report for West: Desks, Lamps."
    solution:
      - click("combobox 'Region'")
      - click("option 'West'")
      - click("combobox 'Products'")
      - click("option 'Desks'")
      - click("option 'Lamps'")
      - keyboard_press("Escape")
      - click("button 'Build report'")

  - id: streamlit.slider-and-toggles
    goal: Change the forecast's assumptions to 15 percent growth, with returns included and no rounding.
    start_url: "{{base}}/?view=forecast"
    checks:
      - page_contains: "Growth: 15%. Returns: True. Rounded: False."
    solution:
      - click("tab 'Assumptions'")
      - press("slider 'Growth in percent", "ArrowRight")
      - press("slider 'Growth in percent", "ArrowRight")
      - click("switch 'Include returns'")
      - click("checkbox 'Round to thousands'")

  - id: streamlit.form-with-date
    goal: Book an express delivery for the customer Alder on 21 March 2031.
    start_url: "{{base}}/?view=delivery"
    checks:
      - page_contains: Booked for Alder on 2031-03-21, Express.
    solution:
      - fill("textbox 'Customer'", "Alder")
      - click("spinbutton 'day")
      - click("button 'Friday, March 21")
      - click("radio 'Express'")
      - click("button 'Book delivery'")

  - id: streamlit.upload
    goal: Upload orders.csv, to see what the orders are worth.
    start_url: "{{base}}/?view=orders"
    attachments: [attachments/orders.csv]
    checks:
      - page_contains: orders.csv has 3 orders, worth 505.
    solution:
      - upload_file("button 'file upload'", "orders.csv")

  - id: streamlit.dialog
    goal: Close the quarter, with the note "Audited by Noor".
    start_url: "{{base}}/?view=quarter"
    checks:
      - page_contains: "Closed with the note: Audited by Noor."
    solution:
      - click("DisclosureTriangle")
      - click("button 'Close quarter'")
      - fill("textbox 'Note'", "Audited by Noor")
      - click("button 'Confirm'")
