"""Compose's and Kubernetes's files are valid, and agree with each other and with the service."""

import re
import stat

import pytest
import yaml

from rednines.api.factory import Application
from rednines.server.master import GRACE_SECONDS
from tests.slow.deploy.shipped import DEPLOY, run
from tests.support.servers import BIN


def test_secrets_are_private_and_never_replaced(deploy):
    def read():
        return {file.name: file.read_text() for file in (deploy / "secrets").iterdir()}

    first = read()
    run(deploy / "make-secrets.sh")
    assert read() == first
    assert len({re.search("[0-9a-f]{64}", text)[0] for text in first.values()}) == 4
    assert stat.S_IMODE((deploy / "secrets").stat().st_mode) == 0o700


def test_compose_trusts_and_publishes_nginx_alone(compose):
    services = compose["services"]
    nginx = services["nginx"]["networks"]["front"]["ipv4_address"]
    for name in ("rednines-1", "rednines-2"):
        assert services[name]["environment"]["REDNINES_TRUSTED_PROXIES"] == nginx
    assert [name for name, service in services.items() if "ports" in service] == ["nginx"]


def test_compose_mounts_files_that_exist(compose, deploy):
    volumes = [
        one for service in compose["services"].values() for one in service.get("volumes", [])
    ]
    mounted = {one["source"] for one in volumes if one["type"] == "bind"}
    assert mounted == {str(deploy / "nginx/nginx.conf"), str(deploy / "redis")}


@pytest.mark.parametrize("version", ["1.31", "1.37"])
def test_the_manifests_pass_strict_validation(manifests, tmp_path, version):
    text = f"{manifests}---\n{(DEPLOY / 'kubernetes/restore.yaml').read_text()}"
    (tmp_path / "all.yaml").write_text(text)
    report = run(BIN / "kubernetes-validate", "--strict", "-k", version, tmp_path / "all.yaml")
    # A kind that it does not know is only a warning.
    assert report.count(" passed for resource ") == len(list(yaml.safe_load_all(text)))


@pytest.mark.parametrize(("kind", "name"), [("Deployment", "rednines"), ("StatefulSet", "redis")])
def test_selectors_find_their_pods(resource, kind, name):
    labels = resource(kind, name)["spec"]["template"]["metadata"]["labels"]
    assert resource(kind, name)["spec"]["selector"]["matchLabels"] == labels
    assert resource("Service", name)["spec"]["selector"] == labels
    assert resource("NetworkPolicy", name)["spec"]["podSelector"]["matchLabels"] == labels


def test_a_pod_has_time_to_drain(resource):
    pod = resource("Deployment")["spec"]["template"]["spec"]
    _, pause = pod["containers"][0]["lifecycle"]["preStop"]["exec"]["command"]
    assert int(pause) + GRACE_SECONDS < pod["terminationGracePeriodSeconds"]


def test_the_ingress_passes_every_route_but_metrics(resource):
    [rule] = resource("Ingress")["spec"]["rules"]

    def passes(route):
        return any(
            route == one["path"]
            or (one["pathType"] == "Prefix" and route.startswith(one["path"].rstrip("/") + "/"))
            for one in rule["http"]["paths"]
        )

    routes = {route.rule for route in Application().url_map.iter_rules()}
    # Of the pasted forms of a page's path, an ingress can name only the one with a slash.
    routes.remove("/<pasted_page:pasted>")
    routes |= {"/play", "/play/", "/docs", "/docs/"}
    assert {route for route in routes if not passes(route)} == {"/metrics"}


def test_the_ingress_has_a_class_and_paths_that_strict_controllers_take(resource):
    spec = resource("Ingress")["spec"]
    assert spec["ingressClassName"]
    for one in spec["rules"][0]["http"]["paths"]:
        is_plain = re.fullmatch(r"/[A-Za-z0-9_/-]*", one["path"])
        assert is_plain or one["pathType"] == "ImplementationSpecific"


def test_valkey_is_the_same_everywhere(compose, resource):
    [container] = resource("StatefulSet", "redis")["spec"]["template"]["spec"]["containers"]
    [restorer] = yaml.safe_load((DEPLOY / "kubernetes/restore.yaml").read_text())["spec"][
        "containers"
    ]
    service = compose["services"]["redis"]
    assert container["image"] == restorer["image"] == service["image"]
    assert container["command"] == service["command"]
    assert container["readinessProbe"]["exec"]["command"] == service["healthcheck"]["test"][1:]
    assert resource("ConfigMap", "redis")["data"].keys() == {"redis.conf", "cli.sh", "backup.sh"}
