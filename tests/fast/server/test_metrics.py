"""Who may read the metrics."""

from tests.support.client import code, ok
from tests.support.servers import KEY, METRICS_TOKEN


def test_the_token_alone_opens_them_and_no_web_page_may_read_them(api):
    for wrong in (None, "wrong", KEY):
        assert code(api.get("/metrics", auth=wrong)) == "unauthorized"
    origin = {"Origin": "https://app.example"}
    answers = (
        api.get("/metrics", auth=METRICS_TOKEN, headers=origin),
        api.get("/metrics/", auth=METRICS_TOKEN, headers=origin),
        api.options("/metrics", headers=origin | {"Access-Control-Request-Method": "GET"}),
    )
    assert "rednines_stored_games" in answers[0].text
    assert not any("Access-Control-Allow-Origin" in answer.headers for answer in answers)


def test_with_no_token_they_are_open_on_loopback_only_with_no_tenants(servers, redis):
    alone = servers.instance(redis, metrics_token=None, api_keys=None).api
    assert alone.get("/metrics").status_code == 200
    with_tenants = servers.instance(redis, metrics_token=None).api
    assert "REDNINES_METRICS_TOKEN" in ok(with_tenants.get("/metrics"), 403)["detail"]
