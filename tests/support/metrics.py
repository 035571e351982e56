from prometheus_client.parser import text_string_to_metric_families

from tests.support.servers import METRICS_TOKEN
from tests.support.waiting import wait_until


def scrape(api):
    return api.get("/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"}).text


def metric(api, name, **labels):
    """The sum of an instance's samples with this name and these labels."""
    return sum(
        sample.value
        for family in text_string_to_metric_families(scrape(api))
        for sample in family.samples
        if sample.name == f"rednines_{name}" and labels.items() <= sample.labels.items()
    )


def wait_for_readers(api, count):
    wait_until(lambda: metric(api, "open_readers") == count, f"{count} open streams and polls")
