"""The files of deploy/ agree with each other and with the service."""

import re

import pytest
import yaml

from rednines.api import stream
from rednines.factory import make_api
from rednines.server.master import GRACE_SECONDS
from rednines.settings import Settings
from tests.support.servers import ROOT

DEPLOY = ROOT / "deploy"


def read(name):
    return list(yaml.safe_load_all((DEPLOY / name).read_text()))


[COMPOSE], [KUSTOMIZATION] = read("compose.yaml"), read("kustomization.yaml")
RESOURCES = [one for name in KUSTOMIZATION["resources"] for one in read(name)]


def resource(kind, name="rednines"):
    [found] = [one for one in RESOURCES if (one["kind"], one["metadata"]["name"]) == (kind, name)]
    return found


def test_kustomize_patches_nothing():
    """With no patches, what the other tests find in the files is what `kubectl apply -k` sends."""
    assert KUSTOMIZATION.keys() == {
        *("apiVersion", "kind", "namespace", "resources"),
        *("images", "configMapGenerator", "secretGenerator"),
    }


def test_compose_trusts_and_publishes_nginx_alone():
    services = COMPOSE["services"]
    nginx = services["nginx"]["networks"]["front"]["ipv4_address"]
    for name in ("rednines-1", "rednines-2"):
        assert services[name]["environment"]["REDNINES_TRUSTED_PROXIES"] == nginx
    assert [name for name, service in services.items() if "ports" in service] == ["nginx"]


def test_compose_mounts_files_that_exist():
    services = COMPOSE["services"].values()
    sources = {one.partition(":")[0] for service in services for one in service.get("volumes", [])}
    mounted = {DEPLOY / one for one in sources - COMPOSE["volumes"].keys()}
    assert mounted == {DEPLOY / "nginx/nginx.conf", DEPLOY / "redis"}
    assert all(path.exists() for path in mounted)


@pytest.mark.parametrize(("kind", "name"), [("Deployment", "rednines"), ("StatefulSet", "redis")])
def test_selectors_find_their_pods(kind, name):
    labels = resource(kind, name)["spec"]["template"]["metadata"]["labels"]
    assert resource(kind, name)["spec"]["selector"]["matchLabels"] == labels
    assert resource("Service", name)["spec"]["selector"] == labels
    assert resource("NetworkPolicy", name)["spec"]["podSelector"]["matchLabels"] == labels


def test_a_pod_has_time_to_drain():
    pod = resource("Deployment")["spec"]["template"]["spec"]
    _, pause = pod["containers"][0]["lifecycle"]["preStop"]["exec"]["command"]
    assert int(pause) + GRACE_SECONDS < pod["terminationGracePeriodSeconds"]


def test_the_ingress_passes_every_route_but_metrics():
    [rule] = resource("Ingress")["spec"]["rules"]

    def passes(route):
        return any(
            route == one["path"]
            or (one["pathType"] == "Prefix" and route.startswith(one["path"].rstrip("/") + "/"))
            for one in rule["http"]["paths"]
        )

    routes = {route.rule for route in make_api().app.url_map.iter_rules()}
    # This route also accepts a page's path in the forms that people paste. Of those forms, an
    # ingress can name only the one with a trailing slash.
    routes.remove("/<pasted_page:pasted>")
    routes |= {"/play", "/play/", "/docs", "/docs/"}
    assert {route for route in routes if not passes(route)} == {"/metrics"}


def test_the_ingress_has_a_class_and_paths_that_strict_controllers_take():
    spec = resource("Ingress")["spec"]
    assert spec["ingressClassName"]
    for one in spec["rules"][0]["http"]["paths"]:
        is_plain = re.fullmatch(r"/[A-Za-z0-9_/-]*", one["path"])
        assert is_plain or one["pathType"] == "ImplementationSpecific"


def test_valkey_is_the_same_everywhere():
    [container] = resource("StatefulSet", "redis")["spec"]["template"]["spec"]["containers"]
    [restorer] = read("kubernetes/restore.yaml")[0]["spec"]["containers"]
    service = COMPOSE["services"]["redis"]
    assert container["image"] == restorer["image"] == service["image"]
    assert container["command"] == service["command"]
    assert container["readinessProbe"]["exec"]["command"] == service["healthcheck"]["test"][1:]
    [files] = [
        one["files"] for one in KUSTOMIZATION["configMapGenerator"] if one["name"] == "redis"
    ]
    assert set(files) == {"redis/redis.conf", "redis/cli.sh", "redis/backup.sh"}


def test_kubernetes_can_hold_the_clocks_while_no_pod_runs():
    job = resource("CronJob", "hold-clocks")["spec"]
    template = job["jobTemplate"]["spec"]["template"]
    pod = resource("Deployment")["spec"]["template"]["spec"]
    [holder], [server] = template["spec"]["containers"], pod["containers"]
    assert (job["suspend"], holder["args"]) == (True, ["clocks", "hold"])
    assert (holder["image"], holder["envFrom"]) == (server["image"], server["envFrom"])
    assert holder["volumeMounts"][0] in server["volumeMounts"]
    assert template["spec"]["volumes"][0] in pod["volumes"]
    [rule] = resource("NetworkPolicy", "redis")["spec"]["ingress"]
    [admitted] = rule["from"][0]["podSelector"]["matchExpressions"]
    assert template["metadata"]["labels"][admitted["key"]] in admitted["values"]


def test_the_images_user_is_a_number_other_than_root():
    last_stage = (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    user = re.findall(r"^USER ([^:\n]+)", last_stage, re.M)[-1]
    pod = resource("Deployment")["spec"]["template"]["spec"]
    assert int(user) == pod["securityContext"]["runAsUser"] > 0


def test_nginxs_timeouts_fit_those_of_the_service():
    longest_poll = 30
    assert seconds_of("keepalive_timeout") < Settings().keep_alive_seconds
    assert seconds_of("proxy_read_timeout") > max(longest_poll, stream.KEEP_ALIVE_SECONDS)


def seconds_of(directive):
    return int(re.search(rf"{directive} (\d+)s;", (DEPLOY / "nginx/nginx.conf").read_text())[1])
