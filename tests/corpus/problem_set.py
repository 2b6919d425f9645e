"""A synthetic class's answers to a problem set."""

import random

from ensemble_lab._grader.typed.entries import variable
from ensemble_lab._grader.typed.key import Check
from ensemble_lab._teaching.classroom.master import Master

#: How often a student who is partly right gives each kind of answer.
_KINDS = {"right": 65, "mistaken": 30, "blank": 5}


def typed_answers(master: Master, err: bool, rng: random.Random) -> dict[str, str]:
    """Answer cells by id. With `err`, some have a typical mistake and some are left out."""
    answers = {}
    surely_wrong = rng.choice(list(master.typed))
    for name, check in master.typed.items():
        [kind] = rng.choices(list(_KINDS), list(_KINDS.values())) if err else ["right"]
        if err and name == surely_wrong:
            kind = "mistaken"
        if entry := _entry(check, kind, rng):
            answers[variable(check.part)] = f"{variable(check.part)} = {entry}"
    return answers


def _entry(check: Check, kind: str, rng: random.Random) -> str:
    assert check.key
    if kind == "blank" or (kind == "mistaken" and not check.key.mistakes):
        return ""
    value = check.key.answer if kind == "right" else rng.choice(check.key.mistakes)[0]
    text = check.form.show(value)
    return rng.choice([f'"{text}"', f'"{text}"', text, f'"{text.replace(".", ",")}"'])
