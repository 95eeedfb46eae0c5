// Gives each Greeting a ConfigMap. It has one deliberate bug, which docs/first-sweep.md finds.
import { setTimeout as sleep } from "node:timers/promises";
import { CoreV1Api, CustomObjectsApi, KubeConfig } from "@kubernetes/client-node";

const config = new KubeConfig();
config.loadFromDefault(); // reads KUBECONFIG, which telltale sets
const core = config.makeApiClient(CoreV1Api);
const custom = config.makeApiClient(CustomObjectsApi);
const greetings = { group: "example.telltale.dev", version: "v1", plural: "greetings" };

async function writeConfigMap(greeting) {
  const { name, namespace, uid } = greeting.metadata;
  const owner = { apiVersion: greeting.apiVersion, kind: greeting.kind, name, uid, controller: true };
  const body = { metadata: { name, ownerReferences: [owner] }, data: { text: greeting.spec.text } };
  const [found] = (await core.listNamespacedConfigMap({ namespace, fieldSelector: `metadata.name=${name}` })).items;
  if (!found) {
    await core.createNamespacedConfigMap({ namespace, body });
  } else if (found.data?.text !== greeting.spec.text) {
    await core.replaceNamespacedConfigMap({ namespace, name, body });
  }
}

async function setStatus(greeting, status) {
  if (greeting.status?.phase !== status.phase || greeting.status?.message !== status.message) {
    const { name, namespace } = greeting.metadata;
    await custom.replaceNamespacedCustomObjectStatus({ ...greetings, namespace, name, body: { ...greeting, status } });
  }
}

async function reconcile(greeting) {
  try {
    await writeConfigMap(greeting);
  } catch (error) {
    console.error(error.message); // The bug: the error never reaches the status.
    return;
  }
  await setStatus(greeting, { phase: "Ready" });
}

for (;;) {
  try {
    for (const greeting of (await custom.listClusterCustomObject(greetings)).items) {
      await reconcile(greeting);
    }
  } catch (error) {
    console.error(error.message);
  }
  await sleep(2000);
}
