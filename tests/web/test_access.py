import pytest

from perdure import DefinitionError
from perdure.web import create_app
from tests.web.conftest import TOKEN, client_of, problem_of


@pytest.fixture
async def stranger(serve, harness):
    async with client_of(await serve(harness), headers={}) as client:
        yield client


@pytest.fixture
async def browser(stranger):
    await stranger.get(f"/?token={TOKEN}")
    return stranger


async def test_every_route_but_health_needs_the_token(api, stranger):
    paths = (await api.get("/openapi.json")).json()["paths"]
    routes = {(method, path) for path in paths for method in paths[path]}
    assert len(routes) > 25
    for method, path in routes - {("get", "/api/health")} | {("get", "/api/openapi.json")}:
        refused = await stranger.request(method, path)
        assert problem_of(refused, 401)["code"] == "unauthorized"
        assert refused.headers["www-authenticate"].startswith("Bearer")
    assert (await stranger.get("/api/health")).json() == {"status": "ok"}


async def test_only_the_whole_token_in_the_header_will_do(stranger):
    for wrong in ["Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Basic {TOKEN}", b"\xff"]:
        problem_of(await stranger.get("/api/status", headers={"Authorization": wrong}), 401)
    problem_of(await stranger.get(f"/api/status?token={TOKEN}"), 401)
    right = {"Authorization": f"bearer  {TOKEN}"}
    assert (await stranger.get("/api/status", headers=right)).status_code == 200


async def test_a_page_without_the_token_says_how_to_get_in(stranger):
    for path in ["/", "/anything", "/?token=wrong", "/?token=", "/?token=%ff"]:
        page = await stranger.get(path)
        assert (page.status_code, page.headers["content-type"][:10]) == (401, "text/plain")
        assert "?token=TOKEN" in page.text
    assert not stranger.cookies


async def test_a_link_is_traded_for_a_cookie_and_the_same_url_without_the_token(stranger):
    traded = await stranger.get(f"/conversations/a%2Fb?x=1%262&token={TOKEN}&y=")
    assert traded.status_code == 303
    assert traded.headers["location"] == "/conversations/a%2Fb?x=1%262&y="
    assert {"HttpOnly", "SameSite=lax", "Path=/"} <= set(traded.headers["set-cookie"].split("; "))
    assert TOKEN not in str(traded.headers)
    assert (await stranger.get("/api/status")).status_code == 200


async def test_the_redirect_never_leaves_the_server(stranger):
    for path in ["//other.invalid/", "/%5Cother.invalid", "/%2Fother.invalid", "/%09/other"]:
        url = stranger.base_url.copy_with(raw_path=f"{path}?token={TOKEN}".encode())
        location = (await stranger.get(url)).headers["location"]
        assert location[0] == "/"
        assert location[1] not in "/\\\t"


async def test_a_cookie_changes_nothing_from_another_origin(browser):
    own = f"http://{browser.base_url.netloc.decode()}"
    for headers in [
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"},
        {"Origin": own, "Sec-Fetch-Site": "cross-site"},
    ]:
        for path in ["/api/conversations", "/any/form/of/the/console"]:
            problem_of(await browser.post(path, json={"name": "a"}, headers=headers), 403)
    assert (await browser.get("/api/conversations")).json()["items"] == []

    for headers in [{"Origin": own}, {"Sec-Fetch-Site": "same-origin"}]:
        assert (await browser.post("/api/conversations", json={}, headers=headers)).is_success


async def test_no_response_lets_another_site_read_frame_or_script_it(browser):
    other = {"Origin": "http://127.0.0.1:1", "Access-Control-Request-Method": "POST"}
    for method, path in [("GET", "/"), ("GET", "/api/status"), ("OPTIONS", "/api/tasks")]:
        headers = (await browser.request(method, path, headers=other)).headers
        assert not [name for name in headers if name.startswith("access-control")]
        policy = set(headers["content-security-policy"].split("; "))
        assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= policy
        assert headers["cross-origin-resource-policy"] == "same-origin"
        assert headers["referrer-policy"] == "same-origin"


async def test_consoles_on_two_ports_keep_their_own_cookies(browser, serve, harness):
    await browser.get(f"{await serve(harness)}/?token={TOKEN}")
    assert len(browser.cookies) == 2


async def test_there_is_no_app_without_a_usable_token(harness, monkeypatch):
    monkeypatch.setenv("PERDURE_TOKEN", " ")
    with pytest.raises(DefinitionError, match="PERDURE_TOKEN"):
        create_app(harness)
    for token in ["", "two words", "é"]:
        with pytest.raises(DefinitionError, match="printable ASCII"):
            create_app(harness, token=token)


async def test_the_read_only_token_is_refused_by_every_route_that_changes_anything(
    harness, serve, monkeypatch
):
    monkeypatch.setenv("PERDURE_READ_TOKEN", "onlooker")
    async with client_of(await serve(harness), {"Authorization": "Bearer onlooker"}) as onlooker:
        paths = (await onlooker.get("/api/openapi.json")).json()["paths"]
        changes = [(method, path) for path in paths for method in paths[path] if method != "get"]
        assert len(changes) > 15
        for method, path in [*changes, ("post", "/start")]:
            assert problem_of(await onlooker.request(method, path), 403)["code"] == "read_only"
    with pytest.raises(DefinitionError, match="same as the full one"):
        create_app(harness, token="onlooker")
