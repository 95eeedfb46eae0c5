package subject

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/subject/image"
)

func TestAnImagesCommandLineIsCombinedAsInKubernetes(t *testing.T) {
	type words = []string
	both, onlyCmd := &subjectfile.Image{Entrypoint: words{"entry", "$(A)"}, Cmd: words{"cmd"}}, &subjectfile.Image{Cmd: words{"cmd", "-x"}}
	for name, c := range map[string]struct {
		from                     *subjectfile.Image
		command, args, own, want words
	}{
		"the image alone":           {from: both, want: words{"entry", "$(A)", "cmd"}},
		"args replace Cmd":          {from: both, args: words{"$(A)"}, want: words{"entry", "$(A)", "a"}},
		"command drops Cmd":         {from: both, command: words{"/$(A)"}, want: words{"/a"}},
		"command and args":          {from: both, command: words{"own"}, args: words{"arg"}, want: words{"own", "arg"}},
		"args with no entrypoint":   {from: onlyCmd, args: words{"arg"}, want: words{"arg"}},
		"the subject file's":        {from: both, command: words{"own"}, args: words{"arg"}, own: words{"sh", "-c"}, want: words{"sh", "-c"}},
		"${BINARY}":                 {from: both, args: words{"arg"}, own: words{subjectfile.Binary, "-v"}, want: words{"entry", "$(A)", "-v"}},
		"${BINARY} with only a Cmd": {from: onlyCmd, own: words{subjectfile.Binary, "-v"}, want: words{"cmd", "-v"}},
		"${BINARY} with nothing":    {from: &subjectfile.Image{}, own: words{subjectfile.Binary, "-v"}},
	} {
		container := &install.Container{Container: corev1.Container{Command: c.command, Args: c.args}}
		NewWithT(t).Expect(imageCommandLine(c.from, container, map[string]string{"A": "a"}, c.own)).To(Equal(c.want), name)
	}
}

func TestAContainersUserReplacesItsImages(t *testing.T) {
	g, from, c := NewWithT(t), &subjectfile.Image{Root: t.TempDir(), User: "1:2"}, &install.Container{}
	g.Expect(imageAccount(from, c)).To(Equal(image.Account{UID: 1, GID: 2, Home: "/"}))
	c.Pod.Spec.SecurityContext = &corev1.PodSecurityContext{RunAsUser: new(int64(3))}
	g.Expect(imageAccount(from, c)).To(Equal(image.Account{UID: 3, Home: "/"}))
	c.SecurityContext = &corev1.SecurityContext{RunAsUser: new(int64(4)), RunAsGroup: new(int64(5))}
	g.Expect(imageAccount(from, c)).To(Equal(image.Account{UID: 4, GID: 5, Home: "/"}))
}
