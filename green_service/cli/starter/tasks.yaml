# Each task is graded by asking the server for the whole list, and not by what the page shows.
vars: {base: "http://127.0.0.1:8300"}       # for another address: --var base=URL

defaults:
  start_url: "{{base}}/"
  reset: {url: /test/reset, method: POST}   # called before each episode
  max_steps: 6

tasks:
  - id: "add-{{name}}"
    cases:                                  # each case is a task
      - {name: Cedar}
      - {name: Elm}
      - {name: Hazel}
      - {name: Maple}
      - {name: Rowan}
      - {name: Willow}
    goal: Add "{{name}}" to the guest list.
    checks:
      - http: {url: /api/guests, json: {guests: [Alder, Birch, "{{name}}"]}}
    solution:                               # optional: `webassay audit` tests the task with it
      - fill("textbox 'Name'", "{{name}}")
      - click("button 'Add'")

  - id: "remove-{{name}}"
    cases:
      - {name: Alder, other: Birch}
      - {name: Birch, other: Alder}
    goal: Remove "{{name}}" from the guest list.
    checks:
      - http: {url: /api/guests, json: {guests: ["{{other}}"]}}
    solution:
      - click("button 'Remove {{name}}'")
