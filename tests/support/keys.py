"""Made-up keys. They are put together here, so that no scanner takes this file for a leak."""

import random
import string


def drawn(length, seed, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length))


KEYS = {
    "HF_TOKEN": "hf_" + drawn(34, 1, string.ascii_letters),
    "GITLAB_TOKEN": "glpat-" + drawn(20, 2),
    "CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-" + f"oat01-{drawn(40, 3)}-{drawn(52, 4)}AA",
    "AWS_ACCESS_KEY_ID": "AKIA" + drawn(16, 5, "ABCDEFGHJKLMNPQRSTUVWXYZ234567"),
    "AWS_SECRET_ACCESS_KEY": drawn(40, 6),
    "DB_PASSWORD": drawn(14, 7),
}
KEY = KEYS["HF_TOKEN"]
ENV_FILE = "DEBUG=on\n" + "".join(f"{name}={key}\n" for name, key in KEYS.items())


def keys_in(text):
    return [name for name, key in KEYS.items() if key[-14:] in text or key[6:20] in text]


def everything_in(*folders):
    """The text of every file below these folders, less the scanner's compiled rules."""
    files = (path for folder in folders for path in folder.rglob("*") if "secret-rules" not in path.parts)
    return "\n".join(f"{path}\n{path.read_bytes().decode('utf-8', 'replace')}" for path in files if path.is_file())
