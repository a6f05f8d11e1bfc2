import functools
import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# No test, nor any process that one starts, may find an agent that is installed on this machine. A test that needs one
# names the folder of its own.
os.environ["TRANSCRIPT_INSPECTOR_AGENT_PATH"] = ""
# Nor may any read the settings that this machine's administrator has made for an agent.
os.environ["TRANSCRIPT_INSPECTOR_SYSTEM_SETTINGS"] = ""

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=2000)
settings.load_profile("seeded")

_PERSONAL = (
    "XDG_",
    "CLAUDE_CONFIG",
    "CODEX_HOME",
    "CODEX_THREAD_ID",
    "CLAUDE_CODE_SESSION_ID",
    "PI_SESSION_FILE",
    "OPENCODE_SESSION_ID",
    "PI_CODING",
    "GEMINI",
    "QWEN_",
    "COPILOT_",
    "CLINE_",
    "MINI_CODE",
    "ANTHROPIC",
    "OPENAI",
    "OPENCODE_DB",
    "OPENCODE_CONFIG",
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets an empty home, so none can see or change anyone's sessions, settings or keys."""
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(_PERSONAL)]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA", "WIN_PD_OVERRIDE_APPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    return folder


@pytest.fixture
def agent_home(tmp_path_factory, home):
    """Return a function that makes an `AgentHome` for the named agent, or skips the test if that is not installed.

    The first one is in the test's own home folder, so the product finds it there. Each further one has a new folder.
    """
    from tests.support.real_agents.home import AgentHome

    made = []

    def make(name, *model):
        made.append(AgentHome(name, tmp_path_factory.mktemp("home") if made else home, *model))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture(scope="session")
def written_by(tmp_path_factory):
    """Return a function that gives the path of a session which the named agent wrote. Tests must not change it."""
    from tests.support.real_agents.written import write_session

    return functools.cache(lambda name: write_session(name, tmp_path_factory.mktemp("written")))


def pytest_itemcollected(item):
    if {"agent_home", "written_by"} & set(item.fixturenames):
        item.add_marker("real_agent")
