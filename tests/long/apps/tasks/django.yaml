defaults:
  start_url: "{{base}}/admin/"
  setup:
    - type_text: {selector: "#id_username", text: librarian}
    - type_text: {selector: "#id_password", text: open-shelves}
    - click_element: "[type=submit]"
    - wait_for_element: "#user-tools"
tasks:
  - id: django.autocomplete
    goal: Add the book "Winter Maps" by Marta Quist, who is already among the authors.
    checks:
      - text_matches: {selector: 'tr:has(a:text-is("Winter Maps")) .field-author', pattern: ^Marta Quist$}
    solution:
      - click("link 'Books'")
      - click("link 'ADD BOOK'")
      - fill("textbox 'Title:'", "Winter Maps")
      - click("combobox")
      - fill("searchbox ''", "Marta Q")
      - click("option 'Marta Quist'")
      - click("button 'Save'")

  - id: django.filter-horizontal
    goal: The book "Salt Roads" is filed under Crime. File it under History and Travel instead.
    checks:
      - text_matches: {selector: 'tr:has(a:text-is("Salt Roads")) .field-genre_names', pattern: "^History, Travel$"}
    solution:
      - click("link 'Books'")
      - click("link 'Salt Roads'")
      - dblclick("option 'Crime'")
      - select_option("listbox 'Available genres", ["History", "Travel"])
      - click("button 'Choose selected genres'")
      - click("button 'Save'")

  - id: django.related-popup
    goal: The book "Night Ferry" is published by Lantern House, which is not in the catalogue yet. Record that.
    checks:
      - text_matches: {selector: 'tr:has(a:text-is("Night Ferry")) .field-publisher', pattern: ^Lantern House$}
    solution:
      - click("link 'Books'")
      - click("link 'Night Ferry'")
      - click("link 'Add another publisher'")
      - fill("textbox 'Name:'", "Lantern House")
      - click("button 'Save'")
      - click("button 'Save'")

  - id: django.calendar
    goal: Extend the loan of the book "Cold Orchard", so that it is due on 15 April 2031.
    checks:
      - text_matches: {selector: 'tr:has(a:text-is("Cold Orchard")) .field-due', pattern: "^April 15, 2031$"}
    solution:
      - click("link 'Books'")
      - click("link 'Cold Orchard'")
      - click("link ''")
      - click("link '>'")
      - click("link '15'")
      - click("button 'Save'")

  - id: django.bulk-delete
    goal: Delete all the members whose membership has expired.
    checks:
      - page_contains: Successfully deleted 2 members
      - not: {page_contains: Ben Ward}
      - not: {page_contains: Dev Shah}
      - text_matches: {selector: ".paginator", pattern: "^[03] members"}
    solution:
      - click("link 'Members'")
      - click("link 'Yes'")
      - click("checkbox 'Select all objects")
      - select_option("combobox 'Action:", "Delete selected members")
      - click("button 'Go'")
      - click("button 'Yes, I")
