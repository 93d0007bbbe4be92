# Quill's editor has no role or name, so its row is `generic, editable='richtext'`.
tasks:
  - id: quill.bold
    goal: Publish a newsletter that says "We are closed on Monday", all in bold.
    start_url: "{{base}}/?view=empty"
    checks:
      - text_matches: {selector: "#state", pattern: "^Published: <p><strong>We are closed on Monday</strong></p>$"}
    solution:
      - fill("generic, editable", "We are closed on Monday")
      - keyboard_press("ControlOrMeta+a")
      - click("button 'bold'")
      - click("button 'Publish'")

  - id: quill.heading
    goal: Make the line "Spring news" a heading of level 2, and publish the newsletter.
    start_url: "{{base}}/?view=news"
    checks:
      - text_matches: {selector: "#state", pattern: "^Published: <h2>Spring news</h2><p>The shop opens in May.</p>$"}
    solution:
      - click("paragraph")
      - click("button 'Normal'")
      - click("button 'Heading 2'")
      - click("button 'Publish'")

  - id: quill.list
    goal: Publish a newsletter that is a bulleted list of two items, Seeds and Tools.
    start_url: "{{base}}/?view=empty"
    checks:
      - text_matches: {selector: "#state", pattern: "^Published: <ul><li>Seeds</li><li>Tools</li></ul>$"}
    solution:
      - 'click("button ''list: bullet''")'
      - keyboard_type("Seeds")
      - keyboard_press("Enter")
      - keyboard_type("Tools")
      - click("button 'Publish'")

  - id: quill.link
    goal: Link the words "Opening hours" to https://example.com/hours, and publish the newsletter.
    start_url: "{{base}}/?view=link"
    checks:
      - text_matches: {selector: "#state", pattern: '^Published: <p><a href="https://example.com/hours"[^>]*>Opening hours</a></p>$'}
    solution:
      - click("paragraph")
      - keyboard_press("ControlOrMeta+a")
      - click("button 'link'")
      - fill("textbox", "https://example.com/hours")
      - keyboard_press("Enter")
      - click("button 'Publish'")
