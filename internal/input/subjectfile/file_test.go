package subjectfile_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/telltale/telltale/fixtures"
	"github.com/telltale/telltale/internal/command/catalog"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/subject"
)

const header = "apiVersion: telltale/v1\nkind: Subject\nsuite: node-maintenance\n"

func parse(text string) (*subjectfile.File, error) {
	return subjectfile.Parse("s.yaml", "testdata", []byte(text), conformance.Catalog(catalog.Suites()))
}

func read(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAStoredFileGivesItsProcess(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
	file, err := subjectfile.Load("testdata/v1.yaml", conformance.Catalog(catalog.Suites()))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(file.CRDs).To(ConsistOf(HaveField("Name", "widgets.example.com")))
	g.Expect(file.Rules).To(HaveLen(3))
	g.Expect(file.ObjectAnnotations).To(Equal(map[string]string{"example.com/flow": "true"}))
	g.Expect(file.SetBinary("/opt/a ${PORT_1}; b")).To(Succeed())

	in, err := subject.Install(file, t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(in.Command.Args[1:]).To(Equal([]string{fmt.Sprint("--probe=127.0.0.1:", in.Ports[0]), "/opt/a ${PORT_1}; b", "010", "$HOME costs $5"}))
	g.Expect(in.WebhookURL).To(Equal(fmt.Sprintf("https://127.0.0.1:%d/validate", in.Ports[1])))
	env := map[string]string{}
	for _, variable := range in.Command.Env {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	g.Expect([]string{env["LEVEL"], env["VERBOSE"], env["KUBECONFIG"], env["KUBERNETES_SERVICE_HOST"]}).To(Equal([]string{"1.10", "yes", in.Kubeconfig, ""}))
	certs := filepath.Join(env["TMPDIR"], "k8s-webhook-server", "serving-certs")
	g.Expect(read(t, env["CONFIG"])).To(Equal("kubeconfig: " + in.Kubeconfig + "\ncerts: " + certs + "\n"))
	g.Expect(read(t, filepath.Join(certs, "tls.crt"))).To(HaveSuffix(string(in.CA)), "it still vouches for itself")
}

// savedAs returns a text in the forms in which people save it.
func savedAs(clean string) map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	return map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": utf16,
		"markers": "---\n" + clean + "---\n", "comments": "\n# about\n\n" + clean + "\n\n# the end", "no last newline": strings.TrimSpace(clean),
	}
}

func TestFilesAsPeopleSaveThemMeanTheSame(t *testing.T) {
	g := NewWithT(t)
	want, err := parse(read(t, "testdata/v1.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	for form, text := range savedAs(read(t, "testdata/v1.yaml")) {
		g.Expect(parse(text)).To(Equal(want), form)
	}
	objects, err := manifest.Read("testdata/manifests.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	for form, text := range savedAs(read(t, "testdata/manifests.yaml")) {
		g.Expect(manifest.Parse([]byte(text))).To(Equal(objects), form)
	}
}

func TestAWrongFileIsRefusedWithThePlaceAndTheNearestName(t *testing.T) {
	bomb := header + "env: &a0 {a: b}\nfiles: {<<: &a1 {<<: [*a0, *a0]}}\nobjectAnnotations:\n  <<:\n"
	for i := 2; i < 12; i++ {
		bomb += fmt.Sprintf("    - &a%d {<<: [%s]}\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for text, want := range map[string]string{
		header + "comand: [a]":                                   `s.yaml:4:1: unknown key "comand"; did you mean "command"?`,
		header + "webhook: {prot: 1}":                            `s.yaml:4:11: unknown key "prot"; did you mean "port"?`,
		strings.Replace(header, "node-m", "nodem", 1):            `s.yaml:3:1: unknown suite "nodemaintenance"; did you mean "node-maintenance"?`,
		header + "expectedFailures:\n  events-once: x":           `s.yaml:5:3: unknown requirement id "events-once"; did you mean "node-maintenance/events-once"?`,
		header + "expectedFailures: {watch-cache/recovers: x}":   `s.yaml:4:20: unknown requirement id "watch-cache/recovers"`,
		header + "command:\n- a\n- ${WORK_DIR}":                  `s.yaml:6:3: unknown variable "WORK_DIR"; did you mean "WORKDIR"?`,
		header + "env: {A: '${PORT_0}'}":                         `s.yaml:4:7: unknown variable "PORT_0"; did you mean "PORT_1"?`,
		header + "command: [$BINARY]":                            "s.yaml:4:11: write ${BINARY}",
		header + "command: ['${BINARY']":                         "s.yaml:4:11: a ${ is not closed",
		header + "command: ./manager --verbose":                  "s.yaml:4:10: command must be a list",
		header + "command: [a, null]":                            "s.yaml:4:14: command has an empty item",
		header + "command:\n- --set a: b":                        "s.yaml:5:3: each item of command must be a single value",
		header + "fixedPorts: [http]":                            "s.yaml:4:14: each item of fixedPorts must be a whole number",
		header + "fixedPorts: [70000]":                           "s.yaml:4:14: 70000 is not a port",
		header + "files: {../escape: x}":                         `s.yaml:4:9: the file "../escape" must be a relative path inside`,
		header + "env: {KUBECONFIG: /home/me/.kube/config}":      "s.yaml:4:7: KUBECONFIG is always set by telltale",
		header + "crds: [nowhere]":                               "s.yaml:4:8: open testdata/nowhere",
		header + "crds: [v1.yaml]":                               "holds no CustomResourceDefinition",
		header + "rbac: {}":                                      "s.yaml:4:1: rbac lists no rules",
		header + "webhook: {port: '${WORKDIR}', path: /}":        "s.yaml:4:11: the webhook's port must be",
		header + "name: a\nname: b":                              `line 5: mapping key "name" already defined at line 4`,
		header + "---\nname: b":                                  "s.yaml:5:1: a second document begins here",
		header + "env:\n\tA: b":                                  "s.yaml: line 5: found character that cannot start any token: a tab in the indentation",
		strings.Replace(header, "telltale/v1", "telltale/v2", 1): `s.yaml:1:1: apiVersion must be telltale/v1, not "telltale/v2"`,
		"# nothing\n": "s.yaml: the file is empty",
		bomb:          "once its aliases are expanded",
	} {
		_, err := parse(text)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), text)
	}
}

func TestLoadRefusesWhatIsNoSubjectFile(t *testing.T) {
	huge := filepath.Join(t.TempDir(), "huge.yaml")
	NewWithT(t).Expect(os.WriteFile(huge, make([]byte, yamlfile.MaxSize+1), 0o600)).To(Succeed())
	for source, want := range map[string]string{
		"medik8": `unknown preset "medik8"; did you mean "medik8s"?`, "./gone.yaml": "no such file", "testdata/": "is a directory", huge: "limit of 1 MiB",
	} {
		_, err := subjectfile.Load(source, nil)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	g := NewWithT(t)
	schema, err := jsonschema.NewCompiler().Compile("../../../schemas/subject.schema.json")
	g.Expect(err).NotTo(HaveOccurred())
	for goType, described := range map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[subjectfile.File]():    schema,
		reflect.TypeFor[subjectfile.Webhook](): schema.Properties["webhook"],
		reflect.TypeFor[subjectfile.RBAC]():    schema.Properties["rbac"],
		reflect.TypeFor[subjectfile.Rule]():    schema.Properties["rbac"].Properties["rules"].Items2020,
	} {
		g.Expect(slices.Sorted(maps.Keys(described.Properties))).To(Equal(slices.Sorted(maps.Keys(yamlfile.Keys(goType)))))
	}
	suites := []any{BeNil()} // the key may be left empty
	for name := range conformance.Catalog(catalog.Suites()) {
		suites = append(suites, name)
	}
	g.Expect(schema.Properties["suite"].Enum.Values).To(ConsistOf(suites...))

	validate := func(text string) error {
		var document any
		g.Expect(yaml.Unmarshal([]byte(text), &document)).To(Succeed())
		return schema.Validate(document)
	}
	g.Expect(validate(read(t, "testdata/v1.yaml"))).To(Succeed())
	g.Expect(validate(header + "comand: [a]")).NotTo(Succeed())
	for _, name := range fixtures.Presets() {
		data, _ := fixtures.Preset(name)
		g.Expect(validate(string(data))).To(Succeed(), name)
		g.Expect(parse(string(data))).To(HaveField("Name", name))
	}
}

func FuzzParse(f *testing.F) {
	f.Add(header + "command: [a, '${PORT_1}$$']\nenv: &e {A: 1}\nfiles: {<<: *e}\nwebhook: {port: 1, path: /}")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "crds") || strings.Contains(text, "rbac") {
			t.Skip("these name other files, which a fuzzer must not go and open")
		}
		if file, err := parse(text); err != nil {
			NewWithT(t).Expect(err.Error()).To(HavePrefix("s.yaml:"))
		} else {
			NewWithT(t).Expect(file.Kind).To(Equal("Subject"))
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add(read(f, "testdata/manifests.yaml"))
	f.Fuzz(func(t *testing.T, text string) {
		if objects, err := manifest.Parse([]byte(text)); err != nil {
			NewWithT(t).Expect(err.Error()).To(HavePrefix("document "))
		} else {
			NewWithT(t).Expect(objects).NotTo(ContainElement(BeNil()))
		}
	})
}
