"""An error's problem and advice, and a front end's own words for the advice."""

import pickle
from typing import get_args

import pytest

from perdure import DefinitionError, Failed, Refused, Settings, TaskError
from perdure.cli import wording
from perdure.storage.errors import Advice, AdviceName, message_of
from perdure.web.api import routing
from perdure.web.console import visits

OLD = Refused("It is old.", advice=Advice.named("migrate", "Pass migrate=True.", option=" -x"))


def test_a_message_is_the_problem_and_then_the_advice():
    with pytest.raises(DefinitionError) as raised:
        Settings(concurrency=0)

    assert raised.value.problem == "Settings.concurrency is 0."
    assert raised.value.advice == "Give a whole number of at least 1."
    assert str(raised.value) == f"{raised.value.problem} {raised.value.advice}"


def test_a_message_with_no_advice_set_apart_is_all_problem():
    for error in (Refused("No."), TaskError("No.", Failed(message="No."))):
        assert (str(error), error.problem, error.advice) == ("No.", "No.", "")


def test_a_front_end_words_only_the_advice_that_it_names():
    assert message_of(OLD, wording.WORDING) == "It is old. Run `perdure migrate -x`."
    assert message_of(OLD, {}) == "It is old. Pass migrate=True."


def test_a_users_text_that_reads_like_advice_is_left_alone():
    error = Refused("There is no task 'Settings.lease repeat_effects=True {x}'.")
    assert message_of(error, wording.WORDING) == str(error)


def test_advice_survives_pickling():
    copy = pickle.loads(pickle.dumps(OLD))

    assert (str(copy), copy.problem) == (str(OLD), OLD.problem)
    assert message_of(copy, wording.WORDING) == message_of(OLD, wording.WORDING)


def test_the_command_line_has_words_for_all_named_advice():
    assert set(wording.WORDING) == set(get_args(AdviceName))


@pytest.mark.parametrize("front_end", [wording, routing, visits])
def test_each_wording_is_a_template_of_the_values_that_its_advice_has(front_end):
    for name, template in front_end.WORDING.items():
        assert template.format_map(OLD.advice.values if name == "migrate" else {})
