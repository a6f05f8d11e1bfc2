"""A name that a stub or a summary keeps is a path or a symbol, and never a value."""

import random
import string

import pytest

from inspector.compaction.clear import clear_rows, stubs_for
from inspector.text.lines import lines_in
from inspector.text.names import names_in, symbols_in
from tests.support.work import begun, document_of, result_of, run, work

LETTERS, DIGITS, LOWER = string.ascii_letters, string.digits, string.ascii_lowercase
ALPHABETS = {
    "letters": LETTERS,
    "letters and digits": LETTERS + DIGITS,
    "base64": LETTERS + DIGITS + "+/",
    "base64 for addresses": LETTERS + DIGITS + "-_",
    "lower case": LOWER,
    "lower case and digits": LOWER + DIGITS,
    "base32": string.ascii_uppercase + "234567",
    "hexadecimal": DIGITS + "abcdef",
    "with punctuation": LETTERS + DIGITS + "!#$%&()*+,-./:;<>?@[]^_{|}~",
}
PREFIXES = ("", "hf_", "glpat-", "npm_", "xai-", "SG.", "dop_v1_", "acme_live_")
LABELS = (
    "DB_PASSWORD={}",
    "export ANYTHING='{}'",
    "setting = {}",
    'if given == "{}":',
    "password: {}",
    '  "apiKey": "{}",',
    "X-Auth-Token: {}",
    "Authorization: Basic {}",
    "'secret' => '{}',",
    "<password>{}</password>",
    "mysql --password {}",
    "The password is {}",
)


def drawn(chance, alphabet, length):
    return "".join(chance.choices(alphabet, k=length))


def is_quoted(secret, text, least=8):
    """Whether a name holds this many of the secret's characters in a row."""
    names = " ".join(names_in(text))
    return any(secret[at : at + least] in names for at in range(len(secret) - least + 1))


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_nothing_that_is_labelled_as_a_value_is_a_name(alphabet):
    chance = random.Random(alphabet)
    for _ in range(60):
        for label in LABELS:
            secret = drawn(chance, ALPHABETS[alphabet], chance.randint(6, 64))
            assert not is_quoted(secret, label.format(chance.choice(PREFIXES) + secret), least=6)


@pytest.mark.parametrize("label", [*LABELS, "postgres://shop:{}@db/shop", '{{"content":"a\\nTOKEN=\\"{}\\"\\n"}}'])
def test_a_value_that_reads_like_a_name_is_no_name_either(label):
    assert not is_quoted("hunter_two_secret", label.format("hunter_two_secret"))


@pytest.mark.parametrize("alphabet", sorted(set(ALPHABETS) - {"with punctuation"}))
def test_a_key_with_no_label_looks_random(alphabet):
    chance = random.Random(alphabet)
    secrets = [drawn(chance, ALPHABETS[alphabet], chance.randint(24, 96)) for _ in range(1000)]
    assert not any(is_quoted(secret, chance.choice(PREFIXES) + secret, least=24) for secret in secrets)
    # A `+` divides a key into shorter runs, of which one can happen to read like words.
    assert sum(is_quoted(secret, chance.choice(PREFIXES) + secret, least=12) for secret in secrets) <= 3


@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize(("length", "most"), [(8, 30), (12, 10), (16, 3)])
def test_a_short_password_with_no_label_seldom_passes_for_words(alphabet, length, most):
    chance = random.Random(f"{alphabet} {length}")
    secrets = [drawn(chance, ALPHABETS[alphabet], length) for _ in range(1000)]
    assert sum(is_quoted(secret, secret, least=length) for secret in secrets) <= most


def test_paths_and_symbols_stay():
    names = ["src/k8s/ingress.yaml", "XMLHttpRequest", "sha256_digest", "utf8ToBase64", "API_TOKEN", "self.base_price"]
    names += ["db/migrations/0012_add_index.sql", "pkg/grpc/v1beta1/types.pb.go", "getElementById", "O_RDONLY"]
    assert list(names_in(" ".join(names))) == names
    assert list(names_in("API_TOKEN=abc_def\nauth.go:12: check_token(request)")) == [
        "API_TOKEN",
        "auth.go",
        "check_token",
    ]
    assert list(names_in("total = compute_total(basket)\nlevel = hunter_two")) == ["compute_total"]
    assert symbols_in("src/base_price.py self.base_price README.md") == ["self.base_price"]


def test_a_stub_keeps_the_names_of_settings_and_none_of_their_values(tmp_path):
    chance = random.Random(1)
    settings = {f"SERVICE_{name}_URL": f"hf_{drawn(chance, LETTERS, 34)}" for name in ("ONE", "TWO", "THREE")}
    text = "# A long remark about these settings.\n" * 40 + "\n".join(map("=".join, settings.items()))
    context = document_of(work(begun(), run("cat .env", text)), tmp_path).context
    (stub,) = clear_rows(context, [result_of(context, ".env")]).edits[0].stubs
    assert stub.endswith(f"Mentions: {' '.join(settings)}]")


def test_a_line_is_the_same_in_a_listing_a_diff_and_a_call():
    line = 'total = compute("basket", offset) + shipping'
    listing, diff, call = (
        f"   12→    {line}\n   13→}}",
        f"+  {line}",
        '{"old":"\\n' + line.replace('"', '\\"') + '\\n"}',
    )
    assert lines_in(listing) == lines_in(diff) == lines_in(call, is_call=True) == [line]


@pytest.mark.parametrize(
    "path",
    [
        "/home/me/.config/shop/settings.toml",
        "~/.claude/settings.json",
        ".github/workflows/release.yml",
        "../../shared/types.ts",
        "node_modules/@types/node/index.d.ts",
        "app/(shop)/[slug]/page.tsx",
        "src/routes/+page.svelte",
        "docs/café/menú.md",
        "styles/button--large.css",
    ],
)
def test_a_path_is_one_name_from_its_start_to_its_end(path):
    assert list(names_in(f"Look at {path}, please.")) == [path]


def test_a_path_below_a_variable_is_not_made_absolute():
    assert list(names_in("${root}/src/app.py and $(pwd)/lib/db.py")) == ["src/app.py", "lib/db.py"]


@pytest.mark.parametrize(
    "source",
    [
        run("cat db.yml", "password: blue_falcon_nest"),
        run("env", "API_TOKEN=blue_falcon_nest"),
        run("sshpass -p blue_falcon_nest ssh host", "Welcome"),
        run("cat db-password.txt", "blue_falcon_nest"),
        run("cat ~/.pgpass", "# A remark.\n" * 40 + "db:5432:shop:shop:blue_falcon_nest"),
    ],
)
def test_no_stub_keeps_a_secret_that_reads_like_a_name_and_that_another_row_gives_away(source, tmp_path):
    log = run("tail app.log", "A long line of the log.\n" * 40 + "open_ledger tried blue_falcon_nest")
    context = document_of(work(begun(), source, log), tmp_path).context
    rows = context.sent.tolist()
    stubs = stubs_for(context, [result_of(context, "app.log")], removed=rows)
    assert [stub.partition("Mentions: ")[2] for stub in stubs.values()] == ["open_ledger]"]
