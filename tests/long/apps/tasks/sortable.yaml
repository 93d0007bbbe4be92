tasks:
  - id: sortable.reorder
    goal: Move the step Test to the top of the list.
    start_url: "{{base}}/?view=list"
    checks:
      - text_matches: {selector: "#state", pattern: "^Steps: Test, Plan, Build, Release$"}
    solution:
      - 'drag_and_drop("listitem #3", "listitem #1")'

  - id: sortable.reorder-by-handle-fallback
    goal: Move the step Plan to the end of the list.
    start_url: "{{base}}/?view=handles&fallback"
    checks:
      - text_matches: {selector: "#state", pattern: "^Steps: Build, Test, Release, Plan$"}
    solution:
      - drag_and_drop("image 'Move Plan'", "image 'Move Release'")

  - id: sortable.board
    goal: The printer is fixed. Move its card to Done.
    start_url: "{{base}}/?view=board"
    checks:
      - text_matches: {selector: "#state", pattern: "^To do: Order paper; Done: .*Fix the printer"}
    solution:
      - drag_and_drop("generic 'Fix the printer'", "generic 'Water the plants'")

  - id: sortable.board-fallback
    goal: The plants need water again. Move their card back to To do.
    start_url: "{{base}}/?view=board&fallback"
    checks:
      - text_matches: {selector: "#state", pattern: "^To do: .*Water the plants.*; Done:$"}
    solution:
      - drag_and_drop("generic 'Water the plants'", "generic 'Order paper'")
