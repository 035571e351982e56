"""The pages' headers and addresses."""

import re

import httpx
import pytest


@pytest.fixture(scope="module")
def api(module_servers):
    return module_servers.instance(module_servers.redis()).api


@pytest.mark.parametrize("path", ["/", "/play", "/docs"])
def test_a_page_allows_nothing_inline_or_from_elsewhere(api, path):
    policy = api.get(path).headers["Content-Security-Policy"]
    sources = dict(directive.split(" ", 1) for directive in policy.split("; "))
    assert sources["default-src"] == sources["frame-ancestors"] == "'none'"
    assert sources["script-src"] == sources["style-src"] == sources["connect-src"] == "'self'"
    assert ("require-trusted-types-for" in sources) == (path != "/docs")


@pytest.mark.parametrize(
    ("path", "page"),
    [("/play/", "/play"), ("/play).", "/play"), ("/PLAY%20", "/play"), ("/docs/)", "/docs")],
)
def test_a_pasted_address_leads_to_its_page_under_any_prefix(api, path, page):
    location = api.get(path).headers["Location"]
    assert httpx.URL(f"https://host/prefix{path}").join(location).path == f"/prefix{page}"


def test_the_sdks_modules_are_served_and_nothing_else_of_its_folder(api):
    entry = api.get("/sdk/rednines.js")
    imported = re.findall(r'from "\./(\w+\.js)"', entry.text)
    assert {api.get(f"/sdk/{name}").status_code for name in imported} == {200}
    for name in ("package.json", "narrow.mjs", "missing.js", "..%2Fassets%2Fplay.js"):
        assert api.get(f"/sdk/{name}").status_code == 404
