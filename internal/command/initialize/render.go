package initialize

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/printable"
)

const schemaLine = "# yaml-language-server: $schema=https://raw.githubusercontent.com/telltale/telltale/main/schemas/%s.schema.json\n"

const subjectText = schemaLine + `apiVersion: telltale/v1
kind: Subject
name: %s
install: [%s]
%s# What runs in place of each container, with its arguments, variables and volumes.
programs:
%s# env: {LOG_LEVEL: debug}             # more variables, or other values
# passEnv: [AWS_REGION]               # variables of your own shell, which it does not get otherwise
# files: {/etc/app/data.json: "{}"}   # what the image, or an init container, would provide
`

const workloadText = schemaLine + `apiVersion: telltale/v1
kind: Workload
name: %s
subject: ` + subjectName + `
# Given objects are there beforehand. Applied ones are created, watched until they are done, and deleted.
given: [%s]
apply: [%s]
%s# update: [changed.yaml]   # new versions of them, put in place once they are done
# Without done, the sweep chooses a condition from runs with no fault, and prints it.
# done: object.status.phase == "Ready"
# Findings that you live with, by id. The sweep then fails only on new ones.
# accepted:
#   tells.create.create-configmaps: the reason
`

var plain = regexp.MustCompile(`^(\.{0,2}/|[A-Za-z])[\w./-]*$`)

// quoted returns a text as YAML. Every value here is read as text, so a word such as "no" needs no quotes, but null does.
func quoted(text string) string {
	if plain.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return string(printable.JSON(text))
}

// render returns the two files.
func (o Options) render(file *subjectfile.File, programs map[string]string, kind string, paths *paths) map[string]string {
	list := func(files []string) string {
		var items []string
		for _, path := range files {
			items = append(items, quoted(paths.ofFile(path)))
		}
		return strings.Join(items, ", ")
	}
	installKeys := ""
	if len(o.Values) > 0 {
		installKeys = "values: [" + list(o.Values) + "]\n"
	}
	if o.Namespace != "" {
		installKeys += "namespace: " + quoted(o.Namespace) + "\n"
	}
	if file.Image != "" {
		installKeys += "image: " + quoted(paths.ofImage(file.ImageRef())) + "   # ${BINARY} stands for it\n"
	}
	if file.GoPackage != "" {
		installKeys += "goPackage: " + quoted(paths.ofFile(file.GoPackage)) + "   # each sweep builds it as ${BINARY}\n"
	}
	programLines, samples := "", ""
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		programLines += fmt.Sprintf("  %s: %s\n", quoted(name), quoted(programs[name]))
	}
	if len(o.samples) > 0 {
		samples = "# The trials of other specs take their values from these first.\nsamples: [" + list(o.samples) + "]\n"
	}
	return map[string]string{
		subjectName:  fmt.Sprintf(subjectText, "subject", quoted(file.Name), list(o.Install), installKeys, programLines),
		workloadName: fmt.Sprintf(workloadText, "workload", quoted(cmp.Or(printable.Slug(kind), "workload")), list(o.Given), list(o.Apply), samples),
	}
}
