import asyncio
import json
import subprocess
import sys
import time

import pytest
import tomli_w
from streamlit.auth_util import get_signing_secret
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from tests.conftest import ROOT
from tsrecon import SettingError
from tsrecon.ui import access, streamlit_internals
from tsrecon.ui.gate import Gate
from tsrecon.ui.sign_outs import end_sign_in
from tsrecon.ui.team import load_team

AUTH = {
    "redirect_uri": "https://ticks.example.com/oauth2callback",
    "cookie_secret": "x" * 32,
    "client_id": "tsrecon",
    "client_secret": "secret",
    "server_metadata_url": "https://id.example.com/.well-known/openid-configuration",
}
TEAM = {"analysts": ["Desk@Example.com"], "reviewers": ["reviewer@example.com"], "auth": AUTH}


@pytest.fixture
def team(data_dir):
    def write(**changes):
        (data_dir / "team.toml").write_text(tomli_w.dumps(TEAM | changes))

    write()
    return write


def claims(email, verified=True, age_s=0, life_s=3600):
    issued = int(time.time()) - age_s
    return {"is_logged_in": True, "email": email, "email_verified": verified, "iat": issued, "exp": issued + life_s}


def status(path="/", host="127.0.0.1:8501", client="127.0.0.1", user=None, secret=None):
    """What the gate answers to a made-up request. Nothing touches the network."""
    sent = []

    async def send(message):
        sent.append(message)

    async def app(scope, receive, send):
        await send({"type": "http.response.start", "status": 200, "headers": []})

    headers = [(b"host", host.encode())]
    if user:
        cookie = create_signed_value(secret or get_signing_secret(), "_streamlit_user", json.dumps(user))
        headers.append((b"cookie", b"_streamlit_user=" + cookie))
    asyncio.run(
        Gate(app)(
            {"type": "http", "path": path, "query_string": b"", "headers": headers, "client": (client, 1)}, None, send
        )
    )
    return sent[0]["status"]


def test_only_verified_listed_addresses_are_members(team):
    member = load_team().member
    assert (member(claims("DESK@example.COM")).name, member(claims("desk@example.com")).roles) == (
        "desk@example.com",
        {"analyst"},
    )
    strangers = [
        claims("stranger@example.com"),
        claims("des\N{KELVIN SIGN}@example.com"),
        *(claims("desk@example.com", verified) for verified in (False, "false", None)),
        claims("desk@example.com") | {"is_logged_in": False},
        {},
    ]
    assert list(map(member, strangers)) == [None] * 7


def test_another_claim_may_name_the_members(team):
    team(claim="sub", reviewers=["Ab12"])
    assert load_team().member({"is_logged_in": True, "sub": "Ab12"}).roles == {"reviewer"}
    assert load_team().member({"is_logged_in": True, "sub": "ab12"}) is None


def test_a_name_that_is_tied_to_an_account_is_that_accounts_alone(team):
    team(accounts={"DESK@example.com": "id-1", "left@example.com": "id-2"})
    member = load_team().member
    entra = {"is_logged_in": True, "sub": "pairwise", "tid": "tenant", "email": "renamed@example.com"}
    assert member(entra | {"oid": "id-1"}).name == "desk@example.com"
    assert member(claims("reviewer@example.com") | {"sub": "id-1"}).name == "desk@example.com"
    strangers = [
        claims("desk@example.com") | {"sub": "id-3"},
        entra | {"oid": "id-3", "email": "desk@example.com", "preferred_username": "reviewer@example.com"},
        entra | {"oid": "id-2"},
        entra | {"oid": "id-1", "is_logged_in": False},
    ]
    assert list(map(member, strangers)) == [None] * 4


def test_signing_out_ends_that_sign_in_and_no_other(team):
    first, second = (claims("desk@example.com") | {"sub": "1", "nonce": nonce} for nonce in "ab")
    end_sign_in(first)
    assert [status("/media/a.pdf", user=each) for each in (first, second)] == [403, 200]


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1", "ticks.example.com", "", None])
def test_listening_beyond_loopback_needs_a_team(address, request):
    access.refuse_open_listening("127.0.0.1")
    with pytest.raises(SettingError, match="Set up sign-in"):
        access.refuse_open_listening(address)
    request.getfixturevalue("team")
    access.refuse_open_listening(address)


@pytest.mark.parametrize(
    "changes",
    [
        {"auth": {}},
        {"auth": AUTH | {"cookie_secret": "short"}},
        {"auth": AUTH | {"redirect_uri": "https://ticks.example.com"}},
        {"analysts": [], "reviewers": []},
        {"analysts": "desk@example.com"},
        {"accounts": {"desk@example": {"com": "00u1"}}},
        {"accounts": {"desk@example.com": ""}},
        {"accounts": {"desk@example.com": "00u1", "reviewer@example.com": "00u1"}},
        {"accounts": {"desk@example.com": "00u1", "DESK@example.com": "00u2"}},
        {"reviewer": ["reviewer@example.com"]},
    ],
)
def test_a_half_made_team_lets_nobody_in(team, changes):
    team(**changes)
    with pytest.raises(SettingError, match=r"team\.toml"):
        access.refuse_open_listening("127.0.0.1")
    assert status() == 503


def test_a_missing_team_file_lets_nobody_in(monkeypatch, tmp_path):
    monkeypatch.setenv("TSRECON_TEAM", str(tmp_path / "absent.toml"))
    assert status() == 503


def test_sign_in_with_no_team_file_lets_nobody_in(monkeypatch):
    monkeypatch.setattr(streamlit_internals, "get_secrets_auth_section", lambda: AUTH)
    assert status() == 503


def test_without_a_team_only_this_machine_is_answered():
    assert [status("/media/a.pdf"), status(host="[::1]:8501", client="::1"), status(host="localhost")] == [200] * 3
    assert (status(client="192.0.2.1"), status(host="ticks.example.com"), status(host="")) == (403, 400, 400)


@pytest.mark.parametrize("path", ["/media/a.pdf", "/base/media/a", "/_stcore/upload_file/a/b", "/_stcore/metrics"])
def test_downloads_and_uploads_are_for_members(team, path):
    member = claims("desk@example.com")
    assert status(path, "ticks.example.com", "192.0.2.1", member) == 200
    assert [status(path), status(path, user=claims("stranger@example.com"))] == [403, 403]
    assert status(path, user=member, secret="another secret") == 403
    team(analysts=[])
    assert status(path, user=member) == 403


def test_the_sign_in_page_is_for_anyone_at_the_teams_address(team):
    paths = ["/", "/review", "/static/media/font.woff2", "/_stcore/health", "/oauth2callback"]
    assert {status(path, "ticks.example.com", "192.0.2.1") for path in paths} == {200}
    assert status(host="other.example.com") == 400


def test_streamlit_run_does_not_start_beyond_loopback_without_sign_in():
    """The server stops before it binds, so the wider address is only ever a setting."""
    script = (
        "import asyncio, streamlit.config, app\n"
        "streamlit.config.set_option('server.address', '0.0.0.0')\n"
        "asyncio.run(app.app.lifespan()(None).__aenter__())"
    )
    ended = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert "would let anyone on the network in" in ended.stderr


@pytest.mark.parametrize(
    ("age_s", "life_s", "is_let_in"),
    [(3500, 3600, True), (29 * 86_400, 3600, False), (400, 300, False), (3700, 86_400, False)],
    ids=["in time", "a month old", "expired", "a token for a day"],
)
def test_a_sign_in_ends_with_its_token_and_within_the_hour(team, age_s, life_s, is_let_in):
    user = claims("reviewer@example.com", age_s=age_s, life_s=life_s)
    assert (access.member_of(load_team(), user) is not None) == is_let_in
    assert status("/media/report.pdf", user=user) == (200 if is_let_in else 403)
