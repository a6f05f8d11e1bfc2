import base64
import json
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from inspector import main
from inspector.document.portable import Names, portable, resolved
from inspector.findings.secrets.found import masks_for
from inspector.findings.secrets.scanner import secrets_in
from inspector.model.masking import Masks
from inspector.operations.plan import plan
from inspector.operations.queries import as_prompt, what_was_lost
from inspector.operations.requests import Redact
from tests.support.codex_logs import CodexLog
from tests.support.keys import ENV_FILE, KEY, KEYS, drawn, everything_in, keys_in
from tests.support.logs import SIGNING, ClaudeLog, words
from tests.support.model_server import ModelServer
from tests.support.opening import ask, opened
from tests.support.pi_logs import PiLog

LOGS = [ClaudeLog, CodexLog, PiLog]


def leaky(kind=ClaudeLog, *arguments):
    log = kind(*arguments)
    log.user(f"Deploy with {KEY} please")
    log.reply(calls=[("Bash", {"command": "cat .env"}, words("Settings", 200) + "\n" + ENV_FILE)])
    log.reply(calls=[("Bash", {"command": f"HF_TOKEN={KEY} ./fetch"}, f"error: {KEYS['GITLAB_TOKEN']} was refused")])
    log.reply("Done")
    log.user("Thanks")
    log.reply("Welcome")
    return log


def redacted(capsys, path, folder, *flags):
    return Path(ask(capsys, "redact", path, "-o", folder, *flags)["saved_to"])


def test_each_key_in_an_env_file_is_found_once_and_nothing_else():
    assert sorted(part for secret in secrets_in(ENV_FILE) for part in secret.parts) == sorted(KEYS.values())


@pytest.mark.parametrize(
    "text",
    [
        "password = get_password()\nconnect(PASSWORD=settings.db_password, TOKEN=token)",
        "API_KEY=your_api_key_here\nSECRET=$OTHER_SECRET\nTOKEN=<paste it here>",
        "commit 4b825dc642cb6eb9a060e54bf8d69288fbee4904\nid 550e8400-e29b-41d4-a716-446655440000",
        "password: base64Password\napi_key = settings.oauth2_key\nsecret: ${{ secrets.S3_KEY }}",
        "mysql -uroot -P33060000 shop",
        "password: string\n  password: SecretStr\npassword = hashed\npassword = new_value\npassword: required",
        "def log_in(name, typed):\n    entered = typed.strip()\n    password = entered",
        "PWD=/home/me\nUSE_PASSWORD=yes\nfirst_pass = 'lex'\npassword: str\nThe password is ok.",
        "postgres://user:password@host/db and http://localhost:8080/@vite and redis://:${PASS}@cache",
        '{"password": "Password", "confirm_password": "confirmPassword"}',
        "def log_in(pw):\n    password = pw\nself.passphrase = password\nShowPassword = 0x2",
        "The password is incorrect. The password is stored in the vault, and the password is too short.",
        '{"password": "Enter it again", "confirm_password": "Confirm password"}',
        'print("Password: ", name, "and more")\nuse the --password option',
        "HF_TOKEN=[REDACTED] and hf_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
    ],
)
def test_code_placeholders_and_hashes_are_no_secrets(text):
    assert secrets_in(text) == []


@pytest.mark.parametrize(
    "line",
    [
        "      POSTGRES_PASSWORD: %s",
        '{"user": "shop", "password": "%s"}',
        "db_password = '%s'",
        "psql --password=%s shop",
        "mysqldump -u root -p%s shop",
        "sshpass -p %s ssh host",
        'curl -H "Authorization: Bearer %s" localhost',
        "clientSecret: '%s',",
    ],
)
def test_a_random_value_is_a_secret_in_a_settings_file_a_flag_and_a_header(line):
    assert [secret.parts for secret in secrets_in(line % KEYS["DB_PASSWORD"])] == [(KEYS["DB_PASSWORD"],)]


@pytest.mark.parametrize(
    ("text", "password"),
    [
        ("[db]\npassword = correct horse\nport = 5432", "correct horse"),
        ("DB_PASSWORD=letmein", "letmein"),
        ("PGPASSWORD=greatest psql shop", "greatest"),
        ('export WIFI_PASSPHRASE="my dog has fleas"', "my dog has fleas"),
        ("    12→  smtp_pass: tiger-lily  # for mail", "tiger-lily"),
        ("app.properties:7:spring.datasource.password=opensesame", "opensesame"),
        ('{"user": "shop", "password": "purple monkey dishwasher"}', "purple monkey dishwasher"),
        ("connect(user='shop', password='sunshine')", "sunshine"),
        ("Server=db;User Id=sa;Password=bluefalcon;", "bluefalcon"),
        ("sshpass -p swordfish ssh host", "swordfish"),
        ("amqp://shop:swordfish@queue", "swordfish"),
        ("The password is swordfish.", "swordfish"),
        ("the password for the staging box is correct horse battery staple, try it", "correct horse battery staple"),
        ("My password is `open sesame` if you need it", "open sesame"),
        ("I changed the admin password to Winter2031 yesterday", "Winter2031"),
        ("Log in as bob with password hunter2 please", "hunter2"),
    ],
)
def test_a_password_of_plain_words_is_found_where_a_name_or_a_sentence_announces_it(text, password):
    assert [secret.parts for secret in secrets_in(text)] == [(password,)]


@pytest.mark.parametrize("kind", LOGS)
def test_a_password_of_plain_words_is_masked_wherever_it_recurs(kind, tmp_path, capsys):
    log = kind()
    log.user("The password is swordfish.")
    log.reply(calls=[("Bash", {"command": "cat db.ini"}, "password = correct horse")])
    log.reply("Neither swordfish nor correct horse works")
    path = log.write(tmp_path / "session.jsonl")
    redacted(capsys, path, tmp_path / "out")
    everything = everything_in(tmp_path / "out") + ask(capsys, "export", path, "--as", "markdown")["text"]
    assert "swordfish" not in everything and "horse" not in everything and "Neither [REDACTED]" in everything


@pytest.mark.parametrize(
    ("line", "password"),
    [
        ("DB_PASSWORD=%s", "abc"),
        ("DB_PASSWORD=%s", "changeme"),
        ("PGPASSWORD=%s psql -U postgres", "postgres"),
        ("POSTGRES_USER: bookshop\nPOSTGRES_PASSWORD: %s", "bookshop"),
        ("mysql://root:%s@db/shop", "root"),
        ("mysql://bookshop:%s@db/bookshop", "bookshop"),
        ("https://bob:%s@example.org", "pw"),
        ("redis://:%s@cache:6379", "secret"),
        ("connect(user='admin', password='%s')", "admin"),
        ('{"user": "bob", "password": "%s"}', "1234"),
        ("sshpass -p %s ssh pi@host", "pi"),
        ("The password for the router is %s.", "1234"),
    ],
)
def test_a_short_or_common_password_is_masked_after_its_label_and_nowhere_else(line, password):
    text = f"{line}\nThe word {password} stays."
    masks = masks_for(secrets_in(text % password))
    assert masks.applied(text % password) == text % "[REDACTED]"
    assert masks.applied(json.dumps(text % password)) == json.dumps(text % "[REDACTED]")


@pytest.mark.parametrize("kind", LOGS)
def test_a_weak_password_leaves_with_no_copy_or_export(kind, tmp_path, capsys):
    log = kind()
    log.user("Log in to the shop")
    log.reply("I log in as tiger", calls=[("login", {"user": "tiger", "password": "tiger"}, "DB_PASSWORD=tiger")])
    log.reply(calls=[("Bash", {"command": 'psql "postgres://tiger:tiger@db"'}, "ok")])
    log.reply("Done")
    path = log.write(tmp_path / "session.jsonl")
    copy = redacted(capsys, path, tmp_path / "out")
    sent = "\n".join(row["text"] for row in ask(capsys, "context", copy))
    for text in (sent, ask(capsys, "export", path, "--as", "markdown")["text"]):
        assert (text.count("tiger"), text.count("REDACTED")) == (3, 3)
    assert ask(capsys, "redact", copy)["outcome"] == "no_secrets"


def test_the_rows_of_a_redacted_copy_are_still_measured_by_the_reported_usage(tmp_path, capsys):
    log = leaky()
    for turn in range(6):
        log.user(f"Build {turn}")
        log.reply(calls=[("Bash", {"command": "make"}, words(f"Built{turn}", 200))])
    log.reply("Done")
    path = log.write(tmp_path / "session.jsonl")
    before, after = (opened(each).context.ledger.counts for each in (path, redacted(capsys, path, tmp_path / "out")))
    assert after.measured == before.measured > 0


def test_what_was_lost_does_not_quote_a_redacted_text(tmp_path):
    log = ClaudeLog()
    log.user("Never tell anyone of Project Osprey.")
    log.reply("I will not")
    log.compact("We talked")
    document = opened(log.write(tmp_path / "session.jsonl"))
    document.apply(plan(Redact(("Osprey",)), document.snapshot))
    assert "Project [REDACTED]" in as_prompt(items := what_was_lost(document.context)) and "Osprey" not in str(items)


def test_a_private_key_in_a_listing_and_an_encoded_token_are_masked():
    lines = [drawn(64, seed) for seed in range(8)]
    pem = ["-----BEGIN RSA " + "PRIVATE KEY-----", *lines, "-----END RSA " + "PRIVATE KEY-----"]
    encoded = base64.b64encode(f"token={KEYS['GITLAB_TOKEN']}".encode()).decode()
    text = "\n".join(f"{number:>6}→{line}" for number, line in enumerate(pem, 1)) + f"\ndata: {encoded}\n"
    left = Masks(tuple(part for secret in secrets_in(text) for part in secret.parts)).applied(text)
    assert not any(line in left for line in (*lines, encoded)) and "     3→[REDACTED]" in left


def test_a_secret_is_masked_when_it_is_escaped_or_cut_in_two_but_not_inside_an_id():
    masks, identifier = Masks(('pa"ss\\wört', KEY, "1234")), "12345678-1234-1234-1234-123456789abc"
    assert json.loads(masks.applied(json.dumps({"a": 'x pa"ss\\wört y'}))) == {"a": "x [REDACTED] y"}
    assert masks.applied(f"{KEY[:25]}\n[cut]\n{KEY[-22:]} {KEY[:10]}…") == "[REDACTED]\n[cut]\n[REDACTED] [REDACTED]…"
    assert masks.applied(identifier) == identifier and masks.applied("PIN 1234") == "PIN [REDACTED]"
    assert KEY not in repr(masks)


def test_a_finding_names_the_rows_and_the_kind_but_not_the_value(tmp_path, capsys):
    path = leaky().write(tmp_path / "session.jsonl")
    found = [finding for finding in ask(capsys, "findings", path) if finding["kind"] == "secret"]
    assert len(found) == len(KEYS) and not keys_in(str(found))
    assert next(finding["rows"] for finding in found if "Hugging Face" in finding["reason"]) == [1, 3, 4]
    assert main(["findings", str(path)]) == 0
    assert "Secrets: 6" in (printed := capsys.readouterr().out) and not keys_in(printed)


@pytest.mark.parametrize("kind", LOGS)
def test_redact_masks_the_keys_and_changes_nothing_else(kind, tmp_path, capsys):
    path = leaky(kind).write(tmp_path / "session.jsonl")
    original, result = path.read_bytes(), ask(capsys, "redact", path, "--text", "Deploy", "-o", tmp_path / "out")
    expected = [Masks((*KEYS.values(), "Deploy")).applied(row["text"]) for row in ask(capsys, "context", path)]
    assert [row["text"] for row in ask(capsys, "context", result["saved_to"])] == expected
    assert not keys_in(everything := everything_in(tmp_path / "out")) and "Deploy" not in everything
    assert "Rotate" in result["notes"][0] and result["recall"] is None and path.read_bytes() == original
    assert ask(capsys, "stats", result["saved_to"])["context_tokens"] == result["tokens_after"]
    assert ask(capsys, "redact", result["saved_to"])["outcome"] == "no_secrets"


@pytest.mark.parametrize("kind", LOGS)
def test_redact_reaches_compacted_history_and_earlier_cuts(kind, tmp_path, capsys):
    log = leaky(kind)
    log.compact("It was deployed")
    log.user(f"And {KEYS['GITLAB_TOKEN']} too")
    log.reply(calls=[("Bash", {"command": "make"}, words("Built", 300))])
    log.reply("Done again")
    path = log.write(tmp_path / "session.jsonl")
    row = next(row["n"] for row in ask(capsys, "context", path) if row["text"].startswith("And "))
    copy = ask(capsys, "snip", path, "--range", f"{row}:{row}", "--save")["saved_to"]
    copy = ask(capsys, "clear", copy, "--auto", "--keep-results", 0, "--save")["saved_to"]
    new = redacted(capsys, copy, tmp_path / "out")
    assert not keys_in(everything := everything_in(tmp_path / "out")) and "<cut>" not in everything
    assert [row["state"] for row in ask(capsys, "list", new)] == [row["state"] for row in ask(capsys, "list", copy)]


def test_redact_finds_a_key_that_only_the_screen_or_a_file_beside_the_session_has(tmp_path, capsys):
    name, log = str(uuid.uuid4()), ClaudeLog()
    (output := tmp_path / name / "tool-results" / "long.txt").parent.mkdir(parents=True)
    output.write_text(f"Line one\n{KEY}\n")
    log.user("Edit the settings")
    log.reply(calls=[("Bash", {"command": "env"}, f"Output too large. Full output saved to: {output}")])
    log.records[-1]["toolUseResult"] = {"originalFile": f"A={KEYS['GITLAB_TOKEN']}"}
    log.reply("Done")
    copy = redacted(capsys, log.write(tmp_path / f"{name}.jsonl"), tmp_path / "out")
    new = Path(ask(capsys, "context", copy)[2]["text"].partition("saved to: ")[2])
    assert new.read_text() == "Line one\n[REDACTED]\n" and not keys_in(everything_in(tmp_path / "out"))
    assert KEY in output.read_text()


@pytest.mark.parametrize("folder", ["", "elsewhere"])
@pytest.mark.parametrize("snipped", ["4:4", "3:3"])
def test_redacting_a_copy_masks_the_long_outputs_that_lie_beside_its_original(folder, snipped, tmp_path, capsys):
    name, log = str(uuid.uuid4()), ClaudeLog()
    (output := tmp_path / name / "tool-results" / "long.txt").parent.mkdir(parents=True)
    output.write_text(f"Line one\n{KEY}\n")
    log.user("Show the settings")
    log.reply(calls=[("Bash", {"command": "env"}, f"Output too large. Full output saved to: {output}")])
    log.reply("Done")
    path = log.write(tmp_path / f"{name}.jsonl")
    copy = ask(capsys, "snip", path, "--range", snipped, "-o", tmp_path / folder)["saved_to"]
    assert name not in redacted(capsys, copy, tmp_path / "out").read_text("utf-8").replace(str(tmp_path / "out"), "")
    assert "Line one\n[REDACTED]" in everything_in(tmp_path / "out")
    redacted(capsys, copy, tmp_path / "less", "--leave-out")
    assert ("Line one" in everything_in(tmp_path / "less")) == (snipped == "4:4")


def test_an_older_summary_of_a_redacted_copy_does_not_point_to_the_original_once_it_is_back(tmp_path, capsys):
    log = leaky()
    for _ in range(2):
        log.compact(f"It works.\nRead the full transcript at: /home/me/{uuid.uuid4()}.jsonl")
        log.user("More")
        log.reply("Done")
    copy = redacted(capsys, log.write(tmp_path / "session.jsonl"), tmp_path / "out")
    first = ask(capsys, "context", ask(capsys, "restore", copy, "--compaction", 2, "--save")["saved_to"])[0]
    assert "It works." in first["text"] and "transcript" not in first["text"]


@pytest.mark.parametrize("command", [["redact"], ["snip", "--range", "10:10", "--leave-out"]])
def test_such_a_copy_does_not_send_the_model_to_the_original(command, tmp_path, capsys):
    log, original = leaky(), f"/home/me/.claude/projects/shop/{uuid.uuid4()}.jsonl"
    log.compact(f"The transcript parser works.\n\nIf you need details, read the full transcript at: {original}\nGo on.")
    log.user("More")
    log.reply("Done")
    path = log.write(tmp_path / "session.jsonl")
    copy = ask(capsys, command[0], path, *command[1:], "-o", tmp_path / "out")["saved_to"]
    assert "The transcript parser works.\nGo on." in ask(capsys, "context", copy)[0]["text"]
    assert original not in everything_in(tmp_path / "out")
    assert original not in ask(capsys, "export", path, "--as", "openai")["text"]


@pytest.mark.parametrize("model", ["claude-opus-4-6", SIGNING])
def test_thinking_that_quotes_a_key_goes_since_its_signature_would_be_wrong(model, tmp_path, capsys):
    log = ClaudeLog(model)
    for thinking in ("Earlier thought", f"The key is {KEY}", "Later thought"):
        log.user("Go on")
        log.reply("Done", thinking=thinking)
    copy = redacted(capsys, log.write(tmp_path / "session.jsonl"), tmp_path / "out")
    left = [row["text"] for row in ask(capsys, "context", copy) if row["kind"] == "thinking"]
    assert left == ["Earlier thought", *([] if model == SIGNING else ["Later thought"])]


def test_a_text_that_is_too_short_or_would_break_the_file_is_refused(tmp_path, capsys):
    path = leaky().write(tmp_path / "session.jsonl")
    for text in ("a", "message"):
        assert main(["redact", str(path), "--text", text, "-o", str(tmp_path / "out")]) == 1
        assert capsys.readouterr().err.count("\n") == 1 and not list(tmp_path.glob("out/*"))


def test_a_recovery_file_gives_the_redaction_again_without_holding_a_key(tmp_path):
    document = opened(leaky().write(tmp_path / "session.jsonl"))
    document.apply(plan(Redact(), document.snapshot))
    names = Names(document.session)
    (step,) = resolved(stored := portable(document.done, names), names, document.loaded.ledger)
    assert not keys_in(str(stored)) and set(step.edits[0].masks.secrets) == set(KEYS.values())


def test_a_recovery_file_holds_no_weak_password(tmp_path):
    log = ClaudeLog()
    log.user("DB_PASSWORD=tiger")
    document = opened(log.write(tmp_path / "session.jsonl"))
    document.apply(plan(Redact(), document.snapshot))
    names = Names(document.session)
    (step,) = resolved(stored := portable(document.done, names), names, document.loaded.ledger)
    assert "tiger" not in str(stored)
    assert step.edits[0].masks.applied("tiger, PASSWORD=tiger") == "tiger, PASSWORD=[REDACTED]"


def test_no_stub_note_summary_or_saved_text_holds_a_key(tmp_path, capsys):
    path = leaky().write(tmp_path / "session.jsonl")
    for at, cut in enumerate((["clear", "--range", "2:5"], ["snip", "--work-only", "--keep-turns", 0])):
        result = ask(capsys, cut[0], path, *cut[1:], "-o", tmp_path / str(at))
        ours = [row["text"] for row in ask(capsys, "context", result["saved_to"]) if row["text"].startswith("[")]
        saved = everything_in(Path(result["recall"])) if result["recall"] else ""
        assert ours and not keys_in(f"{ours} {saved}") and (not at or "DEBUG=on" in saved)
    result = ask(capsys, "compress", path, "--range", "1:6")
    assert not keys_in(result["summary"]) and "Secrets in the summary are masked as [REDACTED]." in result["notes"]


def test_a_password_that_only_a_snipped_row_gives_away_is_masked_where_it_stands_bare(tmp_path, capsys):
    log = leaky()
    log.reply(f"I logged in with {KEYS['DB_PASSWORD']} as you asked.")
    copy = ask(capsys, "snip", log.write(tmp_path / "session.jsonl"), "--range", "1:5", "--save")["saved_to"]
    exported = ask(capsys, "export", copy, "--as", "openai")
    assert "logged in with [REDACTED]" in exported["text"] and "1 secret: masked as [REDACTED]." in exported["losses"]


@pytest.mark.parametrize("kind", LOGS)
def test_a_secret_of_the_compacted_history_leaves_in_no_title_and_no_summary(kind, tmp_path, capsys):
    log = leaky(kind)
    log.compact(f"I logged in with {KEYS['DB_PASSWORD']} as asked.")
    log.user("More")
    log.reply(words("Done", 300))
    path = log.write(tmp_path / "session.jsonl")
    ask(capsys, "convert", path, "--to", "codex" if kind is PiLog else "pi", "-o", tmp_path / "out")
    with ModelServer() as server:
        ask(capsys, "compress", path, "--auto", "--keep", 0, "--model", "small", "--endpoint", server.url())
    exported = ask(capsys, "export", path, "--as", "openai")["text"]
    for text in (everything_in(tmp_path / "out"), str([each.body for each in server.requests]), exported):
        assert "logged in with [REDACTED]" in text and not keys_in(text)


def test_a_key_in_only_the_title_is_masked(tmp_path, capsys):
    log = ClaudeLog()
    log.user("Deploy")
    log.reply("Done")
    log.records.append({"type": "custom-title", "customTitle": f"Use {KEY}"})
    exported = ask(capsys, "export", log.write(tmp_path / "session.jsonl"), "--as", "markdown")
    assert exported["text"].startswith("# Use") and not keys_in(exported["text"])


def test_a_key_typed_in_mid_turn_reaches_no_summary_and_no_summariser(tmp_path, capsys):
    log = ClaudeLog()
    log.user("Deploy")
    log.reply(calls=[("Bash", {"command": "make"}, words("Built", 900))])
    log.records.append({"type": "queue-operation", "operation": "enqueue", "content": f"Use {KEY}"})
    log.records.append({"type": "queue-operation", "operation": "remove"})
    log.reply("Done")
    command = ["compress", str(log.write(tmp_path / "session.jsonl")), "--range", "1:5"]
    assert "Use [REDACTED]" in ask(capsys, *command)["summary"]
    with ModelServer() as server:
        assert main([*command, "--model", "small", "--endpoint", server.url()]) == 0
    assert "Use [REDACTED]" in str(server.requests[0].body) and "1 secret is masked" in capsys.readouterr().err


def test_a_summariser_gets_no_key_and_the_user_is_told(tmp_path, capsys):
    path = leaky().write(tmp_path / "session.jsonl")
    with ModelServer() as server:
        model = ["--model", "small", "--endpoint", server.url()]
        assert main(["compress", str(path), "--range", "1:6", *model]) == 0
    assert "[REDACTED]" in str([each.body for each in server.requests]) and not keys_in(
        str([each.body for each in server.requests])
    )
    assert "6 secrets are masked in what is sent." in capsys.readouterr().err


@pytest.mark.skipif(not shutil.which("strace"), reason="strace, which sees a native library's sockets, is absent")
def test_the_scanner_opens_no_socket_below_python_either(tmp_path):
    def traced(*arguments):
        command = ["strace", "-f", "-qq", "-e", "trace=%network", "-e", "signal=none", "-o", tmp_path / "calls"]
        subprocess.run([*command, sys.executable, *arguments], check=True, cwd=Path(__file__).parents[2])
        return (tmp_path / "calls").read_text()

    path = leaky().write(tmp_path / "session.jsonl")
    assert "socket(" in traced("-c", "import socket; socket.socket()")
    # The home is empty, so this also compiles the rules.
    assert traced("-m", "inspector", "redact", path, "-o", tmp_path / "out") == ""
    assert "[REDACTED]" in everything_in(tmp_path / "out")
