"""The real agents read back what was cut, with no permission beyond their defaults."""

import re
import shutil

import pytest

from tests.support import api_rules
from tests.support.logs import words
from tests.support.opening import ask
from tests.support.real_agents.exchange import Reply, ToolCall
from tests.support.real_agents.models import THINKING, final_answer
from tests.support.real_agents.own_sessions import Step, move_in
from tests.support.real_agents.resuming import PROBE, run_printed

# Each function returns the call with which the agent reads a file.
AGENTS = {
    "Claude Code": lambda path: ToolCall("Read", {"file_path": path}),
    "Codex": lambda path: ToolCall("exec_command", {"cmd": f"cat {path}", "login": False}),
    "pi": lambda path: ToolCall("read", {"path": path}),
    "OpenCode 1": lambda path: ToolCall("read", {"filePath": path}),
    "OpenCode 2": lambda path: ToolCall("read", {"path": path}),
    "Gemini CLI": lambda path: ToolCall("read_file", {"file_path": path}),
    "Qwen Code": lambda path: ToolCall("read_file", {"file_path": path}),
    "Copilot CLI": lambda path: ToolCall("view", {"path": path}),
    "Cline": lambda path: ToolCall("read_files", {"files": [{"path": path}]}),
}
# By default, these agents need permission to read a file outside the project.
ASKING = {"Claude Code", "OpenCode 1", "Gemini CLI", "Copilot CLI"}
IN_AN_OUTPUT, IN_A_CALL = "the heron left at dawn", "the otter came at dusk"
OUTSIDE = "no agent that asks may read this"
AGENTS_OWN_KEYS = {"reasoning_content", "__copilotMessageSource"}
KEY = "ghp_" + "Zq8vK2mXw9Lp4RtY7bN3cJ6hF1dS5gA0eUiO"


def lines(label, middle):
    half = [words(f"{label} {number}", 12) for number in range(15)]
    return "\n".join([*half, middle, *half])


STEPS = [
    Step("Run the survey.", "make survey", lines("Survey", IN_AN_OUTPUT), "The survey ran."),
    Step("Write the notes.", f"cat > notes.txt <<'END'\n{lines('Note', IN_A_CALL)}\nEND", "Written.", "I wrote them."),
    *(Step(f"Run check {number}.", f"make check{number}", "All is well.", "It passed.") for number in range(5)),
]


def hold_to_the_rules(body):
    """The makers' types lack some of what the agents add to every request, so that is first taken out."""
    if "contents" in body:
        api_rules.check_gemini(body["contents"])
    elif "input" in body:
        api_rules.check_responses(
            [plain_message(item) if item["type"] == "message" else item for item in body["input"]]
        )
    elif "system" in body:
        api_rules.check_anthropic(body["messages"])
    else:
        api_rules.check_chat([{key: each[key] for key in each.keys() - AGENTS_OWN_KEYS} for each in body["messages"]])


def plain_message(item):
    text = "".join(part["text"] for part in item["content"])
    assert text.strip()
    return {"role": item["role"], "content": text}


def files_named(request):
    """Return the full path of each file of cut text that a request points to."""
    folders = set(re.findall(r"<cut> is the folder (.+?), which holds", request.text))
    names = dict.fromkeys(re.findall(r"<cut>/(\d+\.txt)", request.text))
    return [f"{folder}/{name}" for folder in folders for name in names]


def is_the_turn(request):
    """Tell a request of the resumed turn from one for a title."""
    return bool(request.tools) and PROBE in request.text


def reading_model(reading_call, last_path):
    """Return a model that reads each file of cut text that its request names, as a real one would, and one more."""
    read = set()

    def model(request):
        paths = [path for path in (*files_named(request), last_path) if path not in read]
        if not (paths and is_the_turn(request)):
            return final_answer(request)
        read.add(paths[0])
        return Reply(calls=(reading_call(paths[0]),), thinking=THINKING)

    return model


def check_reading_back(home, saved, is_readable=True, flags=""):
    """Resume the copy with a model that reads each file of cut text, and then a file that is outside the project."""
    home.stand_in.model = reading_model(AGENTS[home.name], str(home.write("elsewhere/outside.txt", OUTSIDE)))
    done = run_printed(home, saved["resume"] + flags)
    requests = list(filter(is_the_turn, done.requests))
    assert len(requests) > 1, done.output
    first, last = requests[0].text, requests[-1].text
    assert IN_AN_OUTPUT not in first and IN_A_CALL not in first
    # The bulky call went whole, with its result, and the newest call stayed.
    assert "Written." not in first and "make check4" in first
    hold_to_the_rules(requests[0].body)
    assert {path.rpartition("/")[0] for path in files_named(requests[0])} == {saved["recall"]}
    assert (IN_AN_OUTPUT in last) == (IN_A_CALL in last) == is_readable, done.output
    # This shows that the agent was as strict as it is by default.
    assert (OUTSIDE not in last) == (home.name in ASKING)


def warns(saved):
    return any("that folder" in note for note in saved["notes"])


@pytest.mark.parametrize("name", AGENTS)
def test_the_agent_reads_back_a_cleared_output_and_a_removed_call(name, agent_home, capsys):
    home = agent_home(name)
    saved = ask(capsys, "clear", *move_in(home, STEPS), "--auto", "--arguments", "--save")
    assert not warns(saved)
    check_reading_back(home, saved)


@pytest.mark.parametrize("name", AGENTS)
def test_so_it_does_from_a_fitted_copy_in_another_folder_unless_we_say_that_it_will_ask(name, agent_home, capsys):
    home = agent_home(name)
    fit = ["--target", "1", "--closest", "--keep-messages", "8"]
    saved = ask(capsys, "fit", *move_in(home, STEPS), *fit, "-o", home.folder / "copies")
    assert warns(saved) == (name in ("Claude Code", "Copilot CLI"))
    check_reading_back(home, saved, is_readable=not warns(saved))


@pytest.mark.parametrize("name", ["Claude Code", "Copilot CLI"])
@pytest.mark.parametrize("inside_the_project", [True, False])
def test_it_does_not_ask_inside_the_project_or_with_the_flag_that_we_name(name, inside_the_project, agent_home, capsys):
    home = agent_home(name)
    folder = (home.project if inside_the_project else home.folder) / "copies"
    saved = ask(capsys, "clear", *move_in(home, STEPS), "--auto", "--arguments", "-o", folder)
    assert warns(saved) != inside_the_project
    check_reading_back(home, saved, flags="" if inside_the_project else f" --add-dir {saved['recall']}")


@pytest.mark.parametrize("with_the_flag", [True, False])
def test_gemini_cli_needs_a_flag_if_the_original_was_outside_its_folders(with_the_flag, agent_home, capsys):
    home = agent_home("Gemini CLI")
    (original,) = move_in(home, STEPS)
    saved = ask(capsys, "clear", original.rename(home.path("sent/session.jsonl")), "--auto", "--arguments", "--save")
    assert warns(saved)
    shutil.copy(saved["saved_to"], original.parent)
    flags = f" --include-directories {saved['recall']}" if with_the_flag else ""
    check_reading_back(home, {**saved, "resume": "gemini --resume latest"}, with_the_flag, flags)


@pytest.mark.parametrize("name", ["Claude Code", "Codex", "pi"])
def test_a_redacted_copy_sends_no_key(name, agent_home, capsys):
    home = agent_home(name)
    leak = Step(f"Sign in with {KEY} please.", f"login --token {KEY}", f"GITHUB_TOKEN={KEY}", f"I used {KEY} for it.")
    session = move_in(home, [leak, *STEPS])
    done = run_printed(home, ask(capsys, "redact", *session, "--save")["resume"])
    requests = list(filter(is_the_turn, done.requests))
    assert len(requests) == 1, done.output
    sent = requests[0].text
    assert all(text in sent for text in ("Sign in with", "login --token", "GITHUB_TOKEN=", "I used", IN_AN_OUTPUT))
    assert KEY[4:] not in sent
    hold_to_the_rules(requests[0].body)
