package stage

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/record/secret"
)

// secretsOf starts a redactor with the secrets that a subject is started with. isPublic may be nil.
func secretsOf(file *subjectfile.File, isPublic func(string) bool) *secret.Redactor {
	redactor := &secret.Redactor{IsPublic: isPublic}
	redactor.Arguments(file.Command)
	for name, value := range file.Env {
		redactor.Setting(name, value)
	}
	for _, name := range file.PassEnv {
		redactor.Passed(name, os.Getenv(name))
	}
	for _, content := range file.Files {
		redactor.Setting("", content)
	}
	if image := file.Unpacked; image != nil {
		redactor.Arguments(slices.Concat(image.Entrypoint, image.Cmd))
		for _, variable := range image.Env {
			name, value, _ := strings.Cut(variable, "=")
			redactor.Setting(name, value)
		}
	}
	if file.Manifest == nil {
		return redactor
	}
	for _, main := range file.Manifest.Containers {
		for _, c := range append(main.InitContainers(), main) {
			redactor.Arguments(slices.Concat(c.Command, c.Args))
			for _, v := range c.Env {
				redactor.Setting(v.Name, v.Value)
			}
		}
	}
	return redactor
}

// Redact takes a subject's secrets out of an error that quotes its output. A nil error stays nil.
func Redact(file *subjectfile.File, err error) error {
	if err == nil {
		return nil
	}
	return errors.New(secretsOf(file, nil).String(err.Error()))
}
