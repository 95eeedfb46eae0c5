package subjectfile

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/input/install"
)

func TestOnlyATagOrADigestMakesARegistrysReference(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	for _, name := range []string{"layout/oci-layout", "controller/main.go", "odd:name"} {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, name), nil, 0o600)).To(Succeed())
	}
	for _, text := range []string{"controller:latest", "localhost:5000/team/operator:v1", "team/operator@sha256:0123"} {
		g.Expect(ParseImageRef(dir, text)).To(Equal(ImageRef{Reference: text}))
	}
	for _, text := range []string{"layout", "odd:name", "bin/mistyped", "operator.tar", "./gone:v1", "localhost:5000/operator"} {
		g.Expect(ParseImageRef(dir, text)).To(Equal(ImageRef{Path: filepath.Join(dir, text)}))
	}
	g.Expect(ParseImageRef(dir, "layout:team/operator:v1")).To(Equal(ImageRef{Path: filepath.Join(dir, "layout"), Tag: "team/operator:v1"}))
}

const twoImages = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: main}, spec: {template: {spec: {containers: [
  {name: proxy, image: "example.com/proxy:v1"}, {name: manager, image: "example.com/shop:v1", command: [sh, -c, exec shop]}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: hook}, spec: {template: {spec: {containers: [
  {name: hook, image: "example.com/shop:v1", command: [/hook]}, {name: logs, image: "example.com/logs:v1"}]}}}}`

func TestWhichContainersRunFromAnImage(t *testing.T) {
	dir := t.TempDir()
	NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, "rendered.yaml"), []byte(twoImages), 0o600)).To(Succeed())
	type programs = map[string]string
	for name, c := range map[string]struct {
		keys, binary, image string
		want                programs
		failure             string
	}{
		"by the image's name":        {image: "localhost:5000/shop:dev", want: programs{"manager": install.FromImage, "hook": install.FromImage}},
		"by the file's name":         {keys: "image: build/shop.tar.gz", want: programs{"manager": install.FromImage, "hook": install.FromImage}},
		"beside a program":           {keys: `image: x.tar, programs: {manager: "${BINARY}", proxy: ./proxy}`, want: programs{"manager": install.FromImage, "proxy": "./proxy"}},
		"in place of a program":      {keys: "programs: {hook: ./hook}", image: "x.tar", want: programs{"hook": install.FromImage}},
		"replaced by a binary":       {keys: `image: x.tar, programs: {hook: "${BINARY}"}`, binary: "./hook", want: programs{"hook": Binary}},
		"with nothing to go by":      {image: "x.tar", failure: "nothing says which of the manifest's containers the image"},
		"with no container for it":   {keys: "image: x.tar, programs: {hook: ./hook}", failure: "the image would not be checked"},
		"with both flags":            {binary: "./hook", image: "x.tar", failure: "not both"},
		"with ${BINARY} for a value": {keys: `env: {A: "${BINARY}"}`, image: "shop.tar", failure: "env.A has it"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			f, err := Parse("subject.yaml", dir, []byte("{apiVersion: telltale/v1, kind: Subject, install: [rendered.yaml], "+c.keys+"}"), nil)
			g.Expect(err).NotTo(HaveOccurred())
			err = f.ChooseBuild(c.binary, c.image)
			if err == nil {
				err = f.Deploy(c.binary)
			}
			if c.failure != "" {
				g.Expect(err).To(MatchError(ContainSubstring(c.failure)))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			got := programs{}
			for _, container := range f.Manifest.Containers {
				got[container.Name] = container.Program
			}
			g.Expect(got).To(Equal(c.want))
		})
	}
}
