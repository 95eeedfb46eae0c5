package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/report"
)

// plantedBugs are patches of the example's controller, each with the finding and the trial that must lead to its marked line.
var plantedBugs = []struct{ finding, trial, old, planted string }{
	{"crashes.create.update-websites-example-status", "create.update-websites-example-status.lost-reply", `
		err = errors.Join(err, r.Status().Update(ctx, site))
`, `
		if failure := r.Status().Update(ctx, site); failure != nil {
			var refusal *apierrors.StatusError
			errors.As(failure, &refusal)
			err = fmt.Errorf("writing the status: %s", refusal.ErrStatus.Reason) // planted
		}
`},
	{"no-lie.create.create-configmaps@hello-robots", "create.create-configmaps@hello-robots.refused", `
	server := &appsv1.Deployment{`, `
	robots := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name + "-robots"}}
	own := func() error { return ctrl.SetControllerReference(site, robots, r.Scheme()) }
	if _, err := ctrl.CreateOrUpdate(ctx, r.Client, robots, own); err != nil { // planted
		ctrl.Log.Info("going on without robots.txt", "error", err.Error())
	}
	server := &appsv1.Deployment{`},
	{"backs-off.create.create-deployments", "create.create-deployments.failing", `
		return false, fmt.Errorf("writing the Deployment: %w", err)
`, `
		for try := 0; try < 100 && apierrors.IsInternalError(err); try++ {
			err = r.Create(ctx, server) // planted
		}
		return false, fmt.Errorf("writing the Deployment: %w", err)
`},
}

func TestEachBugThatIsPlantedInTheExampleLeadsToItsLine(t *testing.T) {
	const controller = "examples/operator/internal/controller/website_controller.go"
	s := newSession(t)
	root, err := filepath.Abs("../..")
	s.Expect(err).NotTo(HaveOccurred())
	original, err := os.ReadFile(filepath.Join(root, controller))
	s.Expect(err).NotTo(HaveOccurred())
	code, sweep := string(original), []string{"sweep", "workload.yaml"}
	for _, bug := range plantedBugs {
		s.Expect(strings.Count(code, bug.old)).To(Equal(1), bug.old)
		code = strings.Replace(code, bug.old, strings.Replace(bug.planted, "// planted", "// "+bug.finding, 1), 1)
		sweep = append(sweep, "--focus", bug.trial)
	}

	// The session's folder stands for a checkout in another place than the build's, with the patched file.
	s.Expect(os.MkdirAll(filepath.Join(s.dir, filepath.Dir(controller)), 0o755)).To(Succeed())
	s.write(controller, code)
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(root, controller): filepath.Join(s.dir, controller)}})
	s.Expect(err).NotTo(HaveOccurred())
	example := root + "/examples/operator/"
	output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-overlay", filepath.Join(s.dir, s.write("overlay.json", string(overlay))),
		"-o", s.dir+"/manager", example+"cmd").CombinedOutput()
	s.Expect(err).NotTo(HaveOccurred(), string(output))
	s.run(0, "init", "--install", example+"config/rendered.yaml", "--binary", "./manager", "--apply", example+"config/samples/website.yaml")
	t.Log(s.run(report.ExitFailed, sweep...))

	results := s.report().Results
	s.Expect(results).To(HaveLen(1 + len(plantedBugs)))
	for i, bug := range plantedBugs { // which are in the order of their harm
		finding := results[1+i]
		s.Expect(finding.ID).To(HaveSuffix("/" + bug.finding))
		s.Expect(finding.Source).NotTo(BeEmpty(), finding.NoSource)
		s.Expect(finding.Source[0].File).To(Equal(controller))
		s.Expect(strings.Split(code, "\n")[finding.Source[0].Line-1]).To(HaveSuffix("// " + bug.finding))
	}
	s.Expect(results[2].Headline).To(Equal("Website hello says Ready, but ConfigMap hello-robots was never created"))
	s.Expect(results[2].LogLine).To(And(ContainSubstring("going on without robots.txt"), ContainSubstring("forbidden")))
}
