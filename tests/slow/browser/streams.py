"""A check of the compressed stream, for any browser."""

import json

from tests.slow.browser.tables import PEOPLE, SEED
from tests.slow.load.raw import quiet_instance
from tests.support.waiting import wait_until

# The stream is read by EventSource, and by the SDK, which reads it with fetch.
_OPEN = """(async ({ id, token }) => {
    window.heard = { source: { events: [] }, sdk: { events: [] } };
    const query = `compress=true&after=0&access_token=${token}`;
    const source = new EventSource(`v1/games/${id}/stream?${query}`);
    source.onmessage = ({ data }) => heard.source.events.push(JSON.parse(data));
    source.addEventListener("view", ({ data }) => (heard.source.game = JSON.parse(data)));
    source.onerror = () => source.close(); // What a new connection brought would prove nothing.

    const { Client } = await import(`${location.origin}/sdk/rednines.js`);
    window.answers = [];
    const onResponse = ({ headers }) => answers.push(headers.get("Content-Encoding"));
    const onChange = (game, events) => {
        heard.sdk = { game, events: [...heard.sdk.events, ...events] };
    };
    const client = new Client(location.origin, { timeoutSeconds: 600 });
    client.table(id, { token, onResponse, onChange }).follow();
})"""
# EventSource shows no headers, but the resource timing has the compressed and the decoded size.
_SIZES = """performance.getEntriesByType("resource")
    .filter(({ name }) => name.includes("access_token"))
    .map((entry) => [entry.encodedBodySize, entry.decodedBodySize])"""


def check_compressed_streams(servers, redis, open_page):
    """Each turn must arrive whole before the next is made, with no keep-alive to push it out.

    `open_page(url)` returns a function that evaluates code on that page.
    """
    instance = quiet_instance(servers, redis)
    api, evaluate = instance.api, open_page(instance.url)
    table = api.create(PEOPLE, seed=SEED, options={"rounds": 1, "sealed": False})
    evaluate(f"{_OPEN}({json.dumps({'id': table.id, 'token': table.tokens[0]})})")
    wait_until(lambda: len(evaluate("answers")) > 1, "the SDK's stream")
    while True:
        expected = {"game": table.view(0), "events": table.events()}
        both = {"source": expected, "sdk": expected}
        wait_until(lambda both=both: evaluate("heard") == both, "the turn to be heard")
        if expected["game"]["status"] == "finished":
            break
        table.take_turn()
    assert evaluate("answers") == [None, "gzip"]
    ((sent, read),) = wait_until(lambda: evaluate(_SIZES), "the stream's sizes")
    assert 0 < sent * 5 < read
