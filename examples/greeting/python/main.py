"""Gives each Greeting a ConfigMap, and says in the status when that fails. It needs only the standard library."""

import json
import os
import ssl
import time
from pathlib import Path
from urllib.request import Request, urlopen

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
SERVER = f"https://{os.environ['KUBERNETES_SERVICE_HOST']}:{os.environ['KUBERNETES_SERVICE_PORT']}"
TLS = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")
GROUP = "/apis/example.telltale.dev/v1"


def call(method, path, body=None):
    headers = {"Authorization": "Bearer " + (ACCOUNT / "token").read_text().strip(), "Content-Type": "application/json"}
    data = json.dumps(body).encode() if body else None
    with urlopen(Request(SERVER + path, data, headers, method=method), context=TLS, timeout=10) as reply:
        return json.load(reply)


def write_config_map(greeting):
    name, namespace, uid = (greeting["metadata"][key] for key in ("name", "namespace", "uid"))
    owner = {"apiVersion": greeting["apiVersion"], "kind": greeting["kind"], "name": name, "uid": uid, "controller": True}
    body = {"metadata": {"name": name, "ownerReferences": [owner]}, "data": {"text": greeting["spec"]["text"]}}
    path = f"/api/v1/namespaces/{namespace}/configmaps"
    found = call("GET", f"{path}?fieldSelector=metadata.name={name}")["items"]
    if not found:
        call("POST", path, body)
    elif found[0].get("data") != body["data"]:
        call("PUT", f"{path}/{name}", body)


def reconcile(greeting):
    try:
        write_config_map(greeting)
        status = {"phase": "Ready"}
    except OSError as error:
        status = {"phase": "Failed", "message": f"writing the ConfigMap: {error}"}
    if greeting.get("status") != status:
        name, namespace = greeting["metadata"]["name"], greeting["metadata"]["namespace"]
        call("PUT", f"{GROUP}/namespaces/{namespace}/greetings/{name}/status", {**greeting, "status": status})


while True:
    try:
        for item in call("GET", f"{GROUP}/greetings")["items"]:
            reconcile(item)
    except OSError as error:
        print("this pass failed, and the next one tries again:", error)
    time.sleep(2)
