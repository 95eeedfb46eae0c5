package environment

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAnInterpreterUnderAVersionManagerRunsAndNothingElseOfTheHomeIsSeen(t *testing.T) {
	g, userHome, home := NewWithT(t), t.TempDir(), t.TempDir()
	for name, content := range map[string]string{
		".manager/shims/lang":        `exec "$HOME/.manager/versions/$(cat "$HOME/.tool-versions")/lang"`,
		".manager/versions/1.2/lang": `echo "in $VIRTUAL_ENV with [$PASSED$DB_PASS$HTTPS_PROXY]:" $(ls -A "$HOME")`,
		".docker/bin/tool":           "",
		".kube/config":               "",
		".aws/credentials":           "",
	} {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(userHome, name)), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(userHome, name), []byte("#!/bin/sh\n"+content), 0o700)).To(Succeed())
	}
	g.Expect(os.WriteFile(filepath.Join(userHome, ".tool-versions"), []byte("1.2"), 0o600)).To(Succeed())
	for name, value := range map[string]string{
		"HOME": userHome, "PATH": userHome + "/.manager/shims:" + userHome + "/.docker/bin:" + os.Getenv("PATH"),
		"VIRTUAL_ENV": "/venv", "PASSED": "yes", "DB_PASS": "no", "HTTPS_PROXY": "no",
	} {
		t.Setenv(name, value)
	}
	env, err := ForUserProgram(home, t.TempDir(), []string{"PASSED", "UNSET"})
	g.Expect(err).NotTo(HaveOccurred())
	program := exec.CommandContext(t.Context(), "lang")
	program.Env = env
	g.Expect(program.CombinedOutput()).To(BeEquivalentTo("in /venv with [yes]: .manager .tool-versions\n"))
}
