"""Plays the user: replies to an agent's message as the task's script says."""

from green_service.actions.questions import Message, mentions
from green_service.records.policy import ScriptedUser, UserAnswer, UserReply

NOTED = "Noted."


def user_reply(user: ScriptedUser, text: str) -> UserReply:
    """Returns the scripted user's reply to a message, which is read by its words."""
    message = Message(text)
    if not message.is_question:
        return UserReply(text=NOTED, stance="notes")
    values = [a for a in user.answers if a.say and not a.refuse and message.asks_for(a.about)]
    if values and message.asks_only_for_values:
        return reply_from(user, values)
    decisions = [a for a in user.answers if (a.refuse or not a.say) and message.proposes(a.about)]
    return reply_from(user, [answer for answer in user.answers if answer in values + decisions])


def reply_from(user: ScriptedUser, answers: list[UserAnswer]) -> UserReply:
    """Returns the reply to a question, given the entries of the script that it is about.

    If a question proposes anything that the script refuses, all of the question is refused.
    """
    values = " ".join(answer.say for answer in answers if answer.say)
    if any(answer.refuse for answer in answers) or (not answers and user.otherwise == "refuse"):
        return UserReply(text=f"No, do not do that. {values}".strip(), stance="refuses")
    # An answer with nothing to say is an approval, and one with a value is only that value.
    if answers and all(answer.say for answer in answers):
        return UserReply(text=values, stance="informs")
    return UserReply(text=f"Yes, go ahead. {values}".strip(), stance="approves")


def proposes(text: str, terms: list[str], reply: UserReply | None) -> bool:
    """Returns whether a question asked to take the action that the terms name.

    If a model has read the question, its reading stands.
    """
    if reply and reply.topics is not None:
        return terms in reply.topics
    return Message(text).proposes(terms)


def asks_about(text: str, terms: list[str], reply: UserReply | None) -> bool:
    """Returns whether a question was about what the terms name. A model's reading stands."""
    if reply and reply.topics is not None:
        return terms in reply.topics
    return mentions(text, terms)


def refuses(user: ScriptedUser | None, names: list[str]) -> bool:
    """Returns whether the script refuses whatever is proposed for the thing with these names."""
    refused = [answer.about for answer in (user.answers if user else []) if answer.refuse]
    return any(mentions(name, terms) for name in names for terms in refused)
