from tests.web.conftest import TOKEN, client_of


async def test_a_link_with_the_token_lets_a_browser_in(serve, open_client):
    async with client_of(await serve(await open_client()), headers={}) as browser:
        assert (await browser.get("/api/health")).json() == {"status": "ok"}
        assert (await browser.get("/")).status_code == 401
        assert (await browser.get(f"/?token={TOKEN}", follow_redirects=True)).status_code == 200
