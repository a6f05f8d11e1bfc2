"""What a person said inside a result, in each agent's wording."""

import json

import pytest

from inspector.tools.users_words import is_refusal, users_words, without_mid_turn_frame

ASKED = {"questions": [{"id": "db", "question": "Which database?"}]}
ONE = {"question": "Which database?"}
ANSWER = "(Asked: Which database?) The replica"
REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
MID_TURN = "<system-reminder>\nThe user sent a new message while you were working:\n{}\n</system-reminder>"


@pytest.mark.parametrize(
    ("tool", "given", "output", "said"),
    [
        (
            "AskUserQuestion",
            {},
            'User has answered your questions: "Which database?"="The replica", "Say "why"?"="It is "safe", so". '
            "You can now continue with the user's answers in mind.",
            f'{ANSWER}\n(Asked: Say "why"?) It is "safe", so',
        ),
        (
            "AskUserQuestion",
            {},
            'Your questions have been answered: "Which database?"="The replica" notes: until June. '
            "You can now continue with these answers in mind.",
            f"{ANSWER} notes: until June",
        ),
        (
            "AskUserQuestion",
            {},
            'The user answered: "Which database?"="The replica". Read the answers carefully and follow them.',
            ANSWER,
        ),
        (
            "request_user_input",
            ASKED,
            '{"answers":{"db":{"answers":["The replica","user_note: until June"]}}}',
            f"{ANSWER}; until June",
        ),
        ("ask_user", {"questions": [ONE]}, '{"answers":{"0":"The replica"}}', ANSWER),
        (
            "ask_user_question",
            ASKED,
            "User has provided the following answers:\n\n**Store**: The replica",
            "(Asked: Which database?) **Store**: The replica",
        ),
        ("ask_user", ONE, "User selected: The replica", ANSWER),
        ("ask_user", {"message": "Which database?"}, "User responded:\nThe replica", ANSWER),
        ("question", ONE, "User wrote: The replica", ANSWER),
        ("ask_question", ONE, "The replica", ANSWER),
        ("ask_followup_question", ONE, "<answer>\nThe replica\n</answer>", ANSWER),
        ("mcp__chat__ask_user", ONE, "The replica", ANSWER),
        ("Bash", {}, f"{REJECTED} To tell you how to proceed, the user said:\nNo.\n\nEver.", "No.\n\nEver."),
        ("Bash", {}, f"{REJECTED} Then, the user said:\nNo.\n\nNote: The user's next message may correct you.", "No."),
        ("Bash", {}, "Permission for this tool use was denied. It was rejected. The user said:\nNo.", "No."),
        (
            "bash",
            {},
            "The user rejected permission to use this specific tool call with the following feedback: No.",
            "No.",
        ),
        ("bash", {}, "The user rejected this tool call. User feedback: No.", "No."),
        ("webfetch", {}, "The user rejected fetching https://example.com/a: No.", "No."),
        ("exit_plan_mode", {}, "Plan rejected. User feedback: No.\n\nThe plan is stored at: /p.md\nRevise it.", "No."),
        (
            "exit_plan_mode",
            {},
            "Plan not approved. User feedback:\n\nNo.\n\nPlease update the plan based on this feedback.",
            "No.",
        ),
        (
            "ExitPlanMode",
            {},
            "User has approved your plan.\n\n## Approved Plan (edited by user):\nSkip step 2",
            "(Approving the plan, with edits) Skip step 2",
        ),
        ("edit_file", {}, "Edit denied: /a.py\nUser guidance: No.", "No."),
        (
            "editor",
            {},
            json.dumps(
                {"error": "User denied it. The user provided the following feedback:\n<feedback>\nNo.\n</feedback>"}
            ),
            "No.",
        ),
        (
            "execute_command",
            {},
            "ok\n\nThe user provided the following feedback:\n<feedback>\nStop\n</feedback>",
            "Stop",
        ),
        ("Read", {}, "text\n\n" + MID_TURN.format("Stop") + "\n" + MID_TURN.format("Now"), "Stop\n\nNow"),
        ("shell", {}, "ok\n\n[User message received during tool execution]: Stop", "Stop"),
    ],
)
def test_the_words_are_found_without_the_agents_wording(tool, given, output, said):
    assert users_words(tool, json.dumps(given), output) == said


@pytest.mark.parametrize(
    ("tool", "given", "output"),
    [
        ("Bash", {}, f"{REJECTED} STOP what you are doing and wait for the user to tell you how to proceed."),
        ("bash", {}, "The user rejected permission to use this specific tool call."),
        ("Bash", {}, f"Exit code 1\n{REJECTED} So the user said:\nNo."),
        ("Read", {}, MID_TURN.format("Stop") + "\nis what the agent adds."),
        ("ExitPlanMode", {}, "User has approved your plan.\n\n## Approved Plan:\nAll steps"),
        ("question", {}, 'User has answered your questions: "Which?"="Unanswered". You can now continue with it.'),
        ("question", ONE, "The user dismissed this question"),
        ("request_user_input", ASKED, '{"answers":{}}'),
        ("request_user_input", ASKED, "request_user_input is unavailable in Default mode"),
        ("request_user_input_async", ASKED, '{"accepted":true}'),
        ("ask_user", ONE, "The user is not available to respond and will review your work later."),
        ("ask_user", ONE, "Which database?"),
        ("mcp__wiki__ask_question", ONE, "The replica"),
        ("list_task_users", {}, "ann"),
    ],
)
def test_nobody_speaks_in_a_stock_notice_a_quotation_or_another_tool(tool, given, output):
    assert users_words(tool, json.dumps(given), output) == ""


@pytest.mark.parametrize(
    "text",
    [
        MID_TURN.format("Stop\n\nIMPORTANT: After completing your current task, address it."),
        MID_TURN.format("Stop\n\nThis is how Claude Code surfaces messages."),
        "\n[User message received during tool execution]: Stop",
        "User steering update:\n<user_input>\nStop\n</user_input>\nInternal instruction: think again.",
    ],
)
def test_a_message_typed_in_mid_turn_loses_its_frame(text):
    assert without_mid_turn_frame(text) == "Stop"


@pytest.mark.parametrize(
    ("output", "said"),
    [
        ("Blocked by user: use the staging database", "use the staging database"),
        ("Command rejected by the user. Reason: too risky", "too risky"),
        ("[guard] User declined the edit.\nFeedback: keep the old name", "keep the old name"),
        ("The user has refused this command, saying: not on Fridays", "not on Fridays"),
        ("Write not approved by user - ask Dana first", "ask Dana first"),
        ("Blocked by user", ""),
    ],
)
def test_a_refusal_in_an_extensions_own_wording_is_recognised(output, said):
    assert is_refusal(output) and users_words("bash", "{}", output) == said


@pytest.mark.parametrize(
    "output",
    [
        "Access denied for user: root",
        "User rejected the request: code 4001\n\nCommand exited with code 1",
        "Exit code 1\nUser denied: no role",
        "Request blocked by user-agent filter: curl",
    ],
)
def test_a_programs_own_complaint_is_no_refusal(output):
    assert not is_refusal(output)
