# Each task has a workspace of its own, since JupyterLab reopens the tabs that a workspace last had.
tasks:
  - id: jupyterlab.run-cell
    goal: Open the notebook budget.ipynb and run its cell.
    start_url: "{{base}}/lab/workspaces/budget/tree/budget?token={{token}}"
    checks:
      - text_matches: {selector: .jp-OutputArea-output, pattern: "^Total: 1623$"}
    solution:
      - 'dblclick("listitem ''Name: budget.ipynb")'
      - click("button 'Run this cell and advance")

  - id: jupyterlab.new-notebook
    goal: Start a new Python notebook, and work out 2 to the power of 40 in it.
    start_url: "{{base}}/lab/workspaces/scratch/tree/scratch?token={{token}}"
    checks:
      - text_matches: {selector: .jp-OutputArea-output, pattern: ^1099511627776$}
    solution:
      - click("button 'Python 3")
      - fill("textbox", "2 ** 40")
      - keyboard_press("Shift+Enter")

  - id: jupyterlab.context-menu
    goal: Rename the file draft.txt to launch.txt.
    start_url: "{{base}}/lab/workspaces/drafts/tree/drafts?token={{token}}"
    checks:
      - element_exists: '.jp-DirListing-item[title^="Name: launch.txt"]'
      - not: {element_exists: '.jp-DirListing-item[title^="Name: draft.txt"]'}
    solution:
      - 'click("listitem ''Name: draft.txt", button="right")'
      - click("menuitem 'Rename")
      - fill("textbox", "launch.txt")
      - keyboard_press("Enter")

  - id: jupyterlab.edit-and-save
    goal: In settings.txt, change the number of retries to 250, and save the file.
    start_url: "{{base}}/lab/workspaces/config/tree/config?token={{token}}"
    checks:
      - text_matches: {selector: .jp-FileEditor .cm-content, pattern: ^retries = 250$}
      # The listing gives the size that the server has: 13 bytes, or 14 with a last line break.
      - text_matches: {selector: '.jp-DirListing-item:is([title*="Size: 13 B"], [title*="Size: 14 B"])', pattern: settings.txt}
    solution:
      - 'dblclick("listitem ''Name: settings.txt")'
      - fill("textbox", "retries = 250")
      - click("menuitem 'File'")
      - click("menuitem 'Save Text")

  - id: jupyterlab.drag-file
    goal: Move invoice.txt into the folder archive, and then open that folder.
    start_url: "{{base}}/lab/workspaces/inbox/tree/inbox?token={{token}}"
    checks:
      - element_exists: '.jp-DirListing-item[title^="Name: invoice.txt"][title*="Path: inbox/archive"]'
    solution:
      - 'drag_and_drop("listitem ''Name: invoice.txt", "listitem ''Name: archive")'
      - 'dblclick("listitem ''Name: archive")'
