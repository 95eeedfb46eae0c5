package sweep

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/trial"
)

func TestTheSubjectFindsThePodThatItExpects(t *testing.T) {
	g := NewWithT(t)
	o := deployedOptions(t, "controllerManager: true\naccepted: {'no-leak.*': it prints its tokens}", []string{trial.CleanName},
		"rules:\n", "rules:\n  - {apiGroups: ['', apps, authentication.k8s.io], resources: [pods, replicasets, tokenreviews], verbs: [get, list, create]}\n",
		"metadata: {name: controller}\nspec:\n  template:\n    spec:\n",
		"metadata: {name: controller}\nspec:\n  template:\n    metadata: {labels: {app: toy}}\n    spec:\n      securityContext: {runAsUser: 1, runAsGroup: 2000}\n",
		"args: [pod, /etc/toy/colour.txt, $(ALL), $$(ALL), $(UNKNOWN), --leader-elect]",
		"args: [/toy, inspect, /tokens/vault, /tokens/api]\n          workingDir: /toy/work\n          securityContext: {runAsUser: 1000}",
		"limits.cpu", "requests.cpu",
		"volumeMounts: [{name: settings,", "volumeMounts: [{name: tokens, mountPath: /tokens}, {name: settings,",
		"volumes: [{name: settings,", "volumes: [{name: tokens, projected: {sources: [{serviceAccountToken: {path: vault, audience: vault, expirationSeconds: 600}}, "+
			"{serviceAccountToken: {path: api}}]}}, {name: settings,")
	r := expect(t, o, report.ExitOK, nil)
	g.Expect(r.Results[0].Notes).NotTo(ContainElement(ContainSubstring("real time")), "its clock moves whatever its user is")

	log := logOf(t, o, r.Results[0])
	const account, forAPI = " is of system:serviceaccount:toys:toy for ", "[https://kubernetes.default.svc.cluster.local]: [REDACTED:api-token]"
	for _, line := range []string{
		"user 1000:2000 in /toy/work", "CORES=2", "KUBERNETES_SERVICE_PORT=443", "KUBERNETES_PORT_443_TCP=tcp://127.0.0.1:443", "HOOK_SERVICE_PORT=443",
		"/tokens/vault" + account + "[vault]: [REDACTED:api-token]", "/tokens/api" + account + forAPI, "serviceaccount/token" + account + forAPI,
	} {
		g.Expect(log).To(ContainSubstring(line))
	}
	g.Expect(strings.Count(log, account)).To(Equal(3), "no token is good for both audiences")
	g.Expect(log).To(MatchRegexp(`pod controller-\w{10}-\w{5} is one of 1 of the Deployment controller`))
	g.Expect(filepath.WalkDir(o.Out, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		g.Expect(strings.Contains(string(content), "eyJhbGciOi")).To(BeFalse(), "%s has a token", path)
		return err
	})).To(Succeed())
}
