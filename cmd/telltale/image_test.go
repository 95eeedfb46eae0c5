package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/imagetest"
	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/dev/toy"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/subject"
)

func (s *session) read(name string) string {
	s.t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(s.dir, name)
	}
	content, err := os.ReadFile(name)
	s.Expect(err).NotTo(HaveOccurred())
	return string(content)
}

// toyLayer has the toy as a static program, and what a small base image would have.
func toyLayer(s *session) v1.Layer {
	program := filepath.Join(s.t.TempDir(), "toy")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "./testdata/image")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	s.Expect(err).NotTo(HaveOccurred(), string(output))
	return imagetest.Layer(s.t, imagetest.File("opt/bin/toy", s.read(program)), imagetest.File("data/file", "as built"),
		imagetest.File("etc/passwd", "app:x:1000:100::/home/app:/sbin/nologin\n"), imagetest.Symlink("var/run", "/run"))
}

func TestAnImageGoesFromInitToAPinInEachOfItsForms(t *testing.T) {
	if err := subject.CanIsolate(); err != nil {
		t.Skip("this system allows no private namespaces: ", err)
	}
	t.Parallel()
	s := newSession(t)
	s.env = []string{"TELLTALE_CACHE=" + t.TempDir(), "DOCKER_CONFIG=" + s.dir, "HOME=" + s.dir, "KUBEBUILDER_ASSETS=" + filepath.Dir(testbed.Stock(t, binaries.APIServer))}
	layer := toyLayer(s)
	config := v1.Config{
		Entrypoint: []string{"toy"}, Cmd: []string{"toy"}, User: "app", WorkingDir: "/work/here", Env: []string{"PATH=/opt/bin", "KEPT=the image's", "REPLACED=the image's"},
	}
	built := imagetest.New(t, config, layer)
	pushed, saved, layout := imagetest.Push(t, imagetest.Registry(t, nil), "team/toy:v1", built), imagetest.Save(t, built), imagetest.Layout(t, map[string]v1.Image{"v1": built})
	manifest, err := os.ReadFile("testdata/image/rendered.yaml")
	s.Expect(err).NotTo(HaveOccurred())
	s.write("rendered.yaml", string(toy.CRD)+"---\n"+string(manifest))
	s.write("widget.yaml", "{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}}")

	s.Expect(s.run(report.ExitOK, "init", "--install=rendered.yaml", "--image", saved, "--apply=widget.yaml")).To(And(
		ContainSubstring("the image runs as the container toy/manager"), ContainSubstring("left out: the init container toy/foreign"), Not(ContainSubstring("toy/first"))))
	s.write("workload.yaml", s.read("workload.yaml")+"done: object.status.ready\n")
	sweep := []string{"sweep", "workload.yaml", "--procs=1", "--focus=create.create-configmaps.refused", "--focus=create.create-configmaps.killed"}
	s.Expect(s.run(report.ExitFailed, append(sweep, "--image", pushed)...)).To(And(ContainSubstring("--image "+pushed), Not(ContainSubstring("real time"))))
	const finding = "tells.create.create-configmaps"
	s.Expect(s.outcomes()).To(HaveKeyWithValue(report.Failed, ConsistOf(finding)))
	logs, _ := filepath.Glob(filepath.Join(s.dir, "telltale-out", s.report().Results[0].Evidence, "subject.log"))
	s.Expect(logs).To(HaveLen(1))
	s.Expect(s.read(logs[0])).To(ContainSubstring(`user 1000:100 at home in /home/app, in /work/here, with the image's and the container's, prepared by "12", finds its file as built`))

	s.Expect(s.run(report.ExitFailed, append(sweep, "--resume", "--image", layout)...)).To(ContainSubstring("resuming the sweep"))
	config.Env = append(config.Env, "REBUILT=1")
	rebuilt := imagetest.Layout(t, map[string]v1.Image{"v1": imagetest.New(t, config, layer)})
	s.Expect(s.run(report.ExitUsage, append(sweep, "--resume", "--image", rebuilt)...)).To(ContainSubstring("the subject has changed"))

	pinned := s.run(report.ExitOK, "pin", "telltale-out", finding)
	s.Expect(pinned).To(ContainSubstring("--image " + layout))
	s.write("pinned.yaml", pinned)
	s.run(report.ExitFailed, "run", "--scenario=pinned.yaml") // with the subject file's image

	s.Expect(s.run(report.ExitOK, "sweep", "workload.yaml", "--procs=2", "--focus=create.create-configmaps.refused", "--base", rebuilt)).To(ContainSubstring("the base has it too"))

	// With no manifest there are no args, so the image's Cmd starts a toy that has no flaw.
	s.write("crd.yaml", string(toy.CRD))
	s.write("alone.yaml", "{apiVersion: telltale/v1, kind: Subject, crds: [crd.yaml]}")
	s.run(report.ExitOK, "run", "--scenario=pinned.yaml", "--subject=alone.yaml", "--image", layout)

	s.write("rendered.yaml", strings.Replace(s.read("rendered.yaml"), "/shared/prepared", "/absent/prepared", 1))
	s.Expect(s.run(report.ExitError, sweep...)).To(MatchRegexp(`(?s)the init container toy/first exited with status 1.*open /absent/prepared`))
}
