# The cluster that `telltale run --plane kind` creates: a control plane with an audit log, and two workers.
#
# It also works with the kind command, from the top of the checkout:
#
#   touch .kind-audit/audit.log    # so that the log belongs to you, not to root
#   kind create cluster --config kind-config.yaml --kubeconfig .kind-audit/kubeconfig
#   telltale run --plane existing --kubeconfig .kind-audit/kubeconfig --audit-log .kind-audit/audit.log
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
    # Each file takes two steps to reach the apiserver: from the host to the node here, and from the node to the pod below.
    extraMounts:
      - hostPath: fixtures/audit-policy.yaml
        containerPath: /etc/kubernetes/audit/policy.yaml
        readOnly: true
      - hostPath: .kind-audit
        containerPath: /kind/audit
    kubeadmConfigPatches:
      # With no apiVersion and extraArgs as a map, kind fits this to the kubeadm of any node image.
      - |
        kind: ClusterConfiguration
        apiServer:
          extraArgs:
            audit-policy-file: "/etc/kubernetes/audit/policy.yaml"
            audit-log-path: "/var/log/audit/audit.log"
            audit-log-maxsize: "1024"
            # Or, when it is replaced by a subject, it waits out its grace period for the watches that are open.
            shutdown-watch-termination-grace-period: "1s"
          extraVolumes:
            - name: audit-policy
              hostPath: /etc/kubernetes/audit/policy.yaml
              mountPath: /etc/kubernetes/audit/policy.yaml
              pathType: File
              readOnly: true
            - name: audit-log
              hostPath: /kind/audit
              mountPath: /var/log/audit
              pathType: Directory
        # There is one of each, and a leader that loses its lease, on a busy host or while the apiserver restarts, exits.
        controllerManager:
          extraArgs:
            leader-elect: "false"
        scheduler:
          extraArgs:
            leader-elect: "false"
  - role: worker
  - role: worker
