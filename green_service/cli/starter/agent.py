"""An agent that follows fixed rules. Replace them with a call to your model."""

import re

from webassay import Observation


def act(observation: Observation) -> str:
    """Returns the next action. `webassay.step_text(observation)` makes a prompt for a model."""
    name = observation.goal.split('"')[1]
    # A row of the page's tree gives an id, a role and a label: [12] button 'Add'
    rows = re.findall(r"\[(\w+)\] (?:button|textbox) '(.*?)'", observation.axtree_txt)
    ids = {label: element_id for element_id, label in rows}
    remove_button = ids.get(f"Remove {name}")  # The page has it while that guest is on the list.

    if observation.goal.startswith("Add") and not remove_button:
        if observation.step == 0:
            return f"fill({ids['Name']!r}, {name!r})"
        return f"click({ids['Add']!r})"
    if observation.goal.startswith("Remove") and remove_button:
        return f"click({remove_button!r})"
    return "finish()"
