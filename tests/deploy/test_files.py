"""Compose, the manifests and the monitoring files, checked by the tools that will read them."""

import json
import re
import shutil
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from contextlib import suppress

import pytest
import redis as redis_library
import tritonclient.grpc
import yaml

from groundwatch.client import Client
from groundwatch.simulator.scene import field
from groundwatch.site import load_site
from servers import GROUNDWATCH, ROOT, Server, free_port, groundwatch, program, start_all, wait_for

SERVICES = ("seismic", "flow", "fusion", "adaptation", "console")


def run(name, *arguments, **options):
    result = subprocess.run([program(name), *map(str, arguments)], cwd=ROOT, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr + result.stdout
    return result


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    groundwatch("credentials", folder, "--gateway", "simulated=geo01,geo02,geo03,geo04,cam1,cam2")
    return folder


def compose(secrets, *more):
    files = ("--env-file", secrets / "deploy.env", "--file", "docker-compose.yml", *more)
    return json.loads(run("docker-compose", *files, "--profile", "simulated", "config", "--format", "json").stdout)[
        "services"
    ]


def from_compose(secrets):
    """Each container's command and environment."""
    return {
        name: ((each.get("entrypoint") or ["groundwatch"]) + (each.get("command") or []), each.get("environment", {}))
        for name, each in compose(secrets).items()
    }


def from_kubernetes(secrets):
    stored, found = dict(line.split("=") for line in (secrets / "deploy.env").read_text().split()), {}
    for each in yaml.safe_load_all(run("kubectl", "kustomize", "k8s/cpu").stdout):
        if each["kind"] in ("Deployment", "StatefulSet"):
            pod, env = each["spec"]["template"], {}
            (container,) = pod["spec"]["containers"]

            def expand(text, env=env):
                return re.sub(r"\$\((\w+)\)", lambda match: env[match[1]], text)

            for variable in container["env"]:
                source = variable.get("valueFrom", {})
                secret = source.get("secretKeyRef") and stored[source["secretKeyRef"]["key"]]
                env[variable["name"]] = secret or (
                    pod["metadata"]["labels"]["app"] if source else expand(variable["value"])
                )
            command = container.get("command", ["groundwatch"]) + container.get("args", [])
            found[each["metadata"]["name"]] = (list(map(expand, command)), env)
    return found


def test_the_static_checks(secrets):
    run("hadolint", "Dockerfile")
    run("promtool", "check", "config", "deploy/prometheus/prometheus.yml")
    run("promtool", "test", "rules", "deploy/prometheus/rules_test.yml")
    assert "--model-config-name=gpu" in compose(secrets, "--file", "docker-compose.gpu.yml")["triton"]["entrypoint"]
    assert load_site(ROOT / "deploy/site.yaml") == field(0, 90, geophones=4, cameras=2).site


def test_a_real_api_server_accepts_the_manifests(stack, tmp_path, secrets):
    store, peers, port = free_port(), f"http://127.0.0.1:{free_port()}", free_port()
    url, key, certificate = f"http://127.0.0.1:{store}", secrets / "server/key.pem", secrets / "server/cert.pem"
    (tmp_path / "tokens").write_text("test,test,1,system:masters\n")
    etcd = [program("etcd"), "--listen-client-urls", url, "--advertise-client-urls", url, "--listen-peer-urls", peers]
    api = [
        *(program("kube-apiserver"), f"--etcd-servers={url}", "--bind-address=127.0.0.1", f"--secure-port={port}"),
        *(f"--tls-cert-file={certificate}", f"--tls-private-key-file={key}", f"--token-auth-file={tmp_path}/tokens"),
        *(f"--service-account-key-file={certificate}", f"--service-account-signing-key-file={key}"),
        *("--service-account-issuer=test", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"),
    ]
    start_all(stack, Server(etcd, tmp_path, "etcd", port=store), Server(api, tmp_path, "api", port=port))
    access = (
        f"--server=https://127.0.0.1:{port}",
        "--token=test",
        f"--certificate-authority={secrets}/server/ca.pem",
        f"--cache-dir={tmp_path}",
    )
    wait_for(
        lambda: (
            subprocess.run([program("kubectl"), *access, "get", "--raw=/readyz"], capture_output=True).returncode == 0
        ),
        90,
    )

    # KEDA's own schemas cannot be fetched here, so its two kinds are registered without one.
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    for kind in ("ScaledObject", "TriggerAuthentication"):
        spec = {"group": "keda.sh", "scope": "Namespaced", "names": {"kind": kind, "plural": f"{kind.lower()}s"}}
        spec["versions"] = [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}]
        head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
        definition = head | {"metadata": {"name": f"{kind.lower()}s.keda.sh"}, "spec": spec}
        run("kubectl", *access, "apply", "-f", "k8s/base/namespace.yaml", "-f", "-", input=json.dumps(definition))
    run("kubectl", *access, "wait", "--for=condition=Established", "crd", "--all")

    own = shutil.copytree(ROOT / "k8s", tmp_path / "k8s") / "own"
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    own.mkdir()
    (own / "site.yaml").write_text("version: 1")
    documented = re.search(r"```yaml\n(# k8s/own/.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)
    (own / "kustomization.yaml").write_text(documented[1])
    for overlay in ("k8s/cpu", "k8s/gpu", own):
        result = run("kubectl", *access, "apply", "--dry-run=server", "--warnings-as-errors", "--kustomize", overlay)
        assert result.stdout.count("deployment.apps/") == 6


@pytest.mark.parametrize("containers", [from_compose, from_kubernetes])
def test_the_services_run_as_the_files_start_them(stack, tmp_path, secrets, recording, containers):
    """Only paths, host names and ports are translated."""
    given, redis, triton = containers(secrets), free_port(), free_port()
    translations = {
        "/etc/groundwatch/secrets": f"{secrets}/server",
        "/etc/groundwatch/site": str(recording),
        "/etc/groundwatch/redis": str(tmp_path),
        "/var/lib/groundwatch": str(tmp_path),
        "/opt/groundwatch": str(ROOT),
        "@redis:": "@127.0.0.1:",
        "//triton:": "//127.0.0.1:",
        "0.0.0.0": "127.0.0.1",
        "6379": str(redis),
        "8001": str(triton),
    }

    def local(text):
        pattern = "|".join(rf"\b{each}\b" if each.isdigit() else re.escape(each) for each in translations)
        return re.sub(pattern, lambda match: translations[match[0]], text)

    def container(name, port, *more, **ports):
        command, env = (
            [local(each) for each in given[name][0]],
            {key: local(each) for key, each in given[name][1].items()},
        )
        first = GROUNDWATCH if command[0] == "groundwatch" else [program(command[0])]
        return Server(
            [*first, *command[1:], *more],
            tmp_path,
            name,
            env | {f"GROUNDWATCH_{k}": str(v) for k, v in ports.items()},
            port,
        )

    (tmp_path / "redis.conf").write_text(local((ROOT / "deploy/redis.conf").read_text()))
    start_all(stack, container("redis", redis, "--bind", "127.0.0.1"), container("triton", triton))
    ports, metrics = ({name: free_port() for name in SERVICES} for _ in range(2))
    start_all(
        stack, *(container(n, ports[n], PORT=ports[n], METRICS_PORT=metrics[n], CONSOLE_PORT=0) for n in SERVICES)
    )

    targets = ("--server", f"127.0.0.1:{ports['seismic']}", "--flow-server", f"127.0.0.1:{ports['flow']}")
    groundwatch("gateway", recording, *targets, "--credential", secrets / "simulated.json", "--speed", 0)
    with Client(f"127.0.0.1:{ports['fusion']}", secrets / "operator.json") as client:
        wait_for(lambda: list(client.alarms()))

    authority = str(secrets / "server/ca.pem")
    with (
        tritonclient.grpc.InferenceServerClient(
            f"127.0.0.1:{triton}", ssl=True, root_certificates=authority
        ) as stranger,
        pytest.raises(tritonclient.grpc.InferenceServerException, match="restricted"),
    ):
        stranger.load_model("groundwatch")
    with pytest.raises(redis_library.AuthenticationError):
        redis_library.Redis("127.0.0.1", redis, ssl=True, ssl_ca_certs=authority).ping()
    assert all(json.loads(line)["service"] == "fusion" for line in (tmp_path / "fusion.log").read_text().splitlines())
    if containers is from_compose:
        assert_prometheus_knows_every_metric(stack, tmp_path, metrics.values())


def assert_prometheus_knows_every_metric(stack, tmp_path, ports):
    rules, port = ROOT / "deploy/prometheus/rules.yml", free_port()
    job = {
        "job_name": "groundwatch",
        "scrape_interval": "1s",
        "static_configs": [{"targets": [f"127.0.0.1:{each}" for each in ports]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps({"rule_files": [str(rules)], "scrape_configs": [job]}))
    command = [
        program("prometheus"),
        "--config.file=prometheus.yml",
        f"--web.listen-address=127.0.0.1:{port}",
        "--storage.tsdb.path=tsdb",
    ]
    start_all(stack, Server(command, tmp_path, "prometheus", port=port))

    def query(text):
        with suppress(urllib.error.HTTPError):
            url = f"http://127.0.0.1:{port}/api/v1/query?{urllib.parse.urlencode({'query': text})}"
            return json.load(urllib.request.urlopen(url))["data"]

    wait_for(lambda: len((query("up == 1") or {}).get("result", ())) == len(ports))
    panels = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]
    expressions = [target["expr"] for panel in panels for target in panel["targets"]]
    expressions += [rule["expr"] for rule in yaml.safe_load(rules.read_text())["groups"][0]["rules"]]
    assert [each for each in expressions if query(re.sub(r"\$__\w+", "1m", each)) is None] == []
    names = set(re.findall(r"(?:groundwatch|process)_\w+", " ".join(expressions)))
    assert len(names) > 10 and [name for name in names if not query(name)["result"]] == []
