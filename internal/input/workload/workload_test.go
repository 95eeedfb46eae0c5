package workload

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/input/yamlfile"
)

const (
	header  = "apiVersion: telltale/v1\nkind: Workload\n"
	start   = header + "subject: subject.yaml\napply: [widget.yaml]\n"
	minimal = start + "done: object.status.ready\n"
	full    = minimal + "name: mine\ngiven: [secret.yaml]\ncontrollerManager: true\nwithin: {tell: 5s, recover: 1m30s}\n" +
		"ignore: [status.retries]\naccepted:\n  mine/tells.create.*: known\n  no-leak.output:\n" + shop
	steps = "update: [larger.yaml, {service: my-shop, call: POST /orders, body: 1}, {files: [widget.yaml]}]\n"
	shop  = "services:\n  my-shop:\n    command: [shop, --workers, 4, '--port=${PORT_1}']\n    url: http://127.0.0.1:${PORT_1}/api\n" +
		"    env: {DEBUG: true, DATA: '${WORKDIR}/db'}\n    setup: [[fill, '${PORT_1}', '$$5']]\n"
)

var rules = []string{"tells", "no-leak"}

// folder holds the objects that the tests' workloads name.
func folder(t testing.TB) string {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"widget.yaml":   "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}",
		"larger.yaml":   "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 2}}",
		"secret.yaml":   `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {url: "${OPENSTACK_AUTH_URL}/x", script: "echo ${HOME} $$"}}`,
		"misspelt.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {url: "${OPENSTACK_PASWORD}"}}`,
		"shop.yaml":     `{apiVersion: v1, kind: ConfigMap, metadata: {name: s}, data: {url: "${SERVICE_MY_SHOP_URL}/x"}}`,
		"chop.yaml":     `{apiVersion: v1, kind: ConfigMap, metadata: {name: s}, data: {url: "${SERVICE_MY_CHOP_URL}/x"}}`,
		"nameless.yaml": "{apiVersion: v1, kind: Secret}",
		"empty.yaml":    "# nothing\n",
	} {
		NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	return dir
}

func TestAFileIsReadHoweverItIsSaved(t *testing.T) {
	g, dir := NewWithT(t), folder(t)
	source := filepath.Join(dir, "My Workload.yaml")
	f, err := Parse(source, []byte(minimal), rules)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f).To(And(HaveField("Name", "my-workload"), HaveField("Subject", filepath.Join(dir, "subject.yaml")),
		HaveField("Tell", 15*time.Second), HaveField("Recover", time.Minute), HaveField("Cloud", false)))

	f, err = Parse(source, []byte(full), rules)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f).To(And(HaveField("Tell", 5*time.Second), HaveField("Recover", 90*time.Second), HaveField("Cloud", true)))
	for _, saved := range []string{strings.ReplaceAll(full, "\n", "\r\n"), "\uFEFF" + full, "# mine\n---\n\n" + full + "\n---\n"} {
		g.Expect(Parse(source, []byte(saved), rules)).To(Equal(f))
	}

	for id, want := range map[string]string{"tells.create.get-pods": "known", "no-leak.output": "no reason given", "tells.delete.get-pods": ""} {
		_, reason := f.Accepted.Find(f.Name, id)
		g.Expect(reason).To(Equal(want), id)
	}
	filled, _, err := Variables{AuthURL: "http://${OPENSTACK_REGION}"}.Fill(f.Given[0])
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(filled.Object["stringData"]).To(Equal(map[string]any{"url": "http://${OPENSTACK_REGION}/x", "script": "echo ${HOME} $$"}))
}

func TestAnUpdateIsReadAsStepsAndWrittenAsItWas(t *testing.T) {
	g := NewWithT(t)
	f, err := Parse(filepath.Join(folder(t), "w.yaml"), []byte(full+steps), rules)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f.Updates).To(HaveExactElements(HaveField("Objects", HaveLen(1)), HaveField("Body", "1"), HaveField("Objects", HaveLen(1))))
	g.Expect(f.ObjectUpdates()).To(HaveLen(1))
	g.Expect(yamlv3.Marshal(f.UpdateItems)).To(MatchYAML(`[larger.yaml, {service: my-shop, call: POST /orders, body: "1"}, {files: [widget.yaml]}]`))
}

var wrong = map[string]string{
	"apiVersion: telltale/v1\nkind: Subject\n":           "w.yaml:2:1: kind must be Workload",
	minimal + "aply: []":                                 `w.yaml:6:1: unknown key "aply"; did you mean "apply"?`,
	header + "apply: [widget.yaml]\ndone: 'true'":        "the key subject is missing",
	header + "subject: s.yaml\ndone: 'true'":             "apply must list",
	start + "update: [widget.yaml]":                      "update changes nothing",
	start + "pods: [{after: soon}]":                      "after must be never or a time of up to 2h",
	start + "pods: [{exec: [{exitCode: 300}]}]":          "an exitCode must be from 0 to 255",
	start + "done: object.a ==":                          "w.yaml:5:1: done, at its line 1, column 12: Syntax error",
	start + "done: |\n  true &&\n  objekt.a":             "line 2, column 1: undeclared reference to 'objekt'",
	start + "done: ! object.status.busy":                 "w.yaml:5:1: done begins with a !",
	start + "done: !object.status.busy":                  "w.yaml:5:1: done begins with a !",
	start + "done: 1 + 1":                                "done must be true or false, but is of type int",
	start + "done: a" + strings.Repeat("a", 5000):        "limit 4096",
	start + "done: " + strings.Repeat("(", 100) + "true": "recursion",
	minimal + "name: Not/This":                           "w.yaml:6:1: name must be",
	minimal + "within: {tell: 15}":                       `w.yaml:6:10: tell must be a time from 1s to 2h, such as 20s, not "15"`,
	minimal + "within: {recover: 2h1s}":                  "recover must be a time from 1s to 2h",
	minimal + "ignore: ['']":                             "an item of ignore",
	minimal + "accepted: {tell.create.x: why}":           `unknown rule "tell"; did you mean "tells"?`,
	minimal + "accepted: {tells: why}":                   "neither a finding's id nor a pattern",
	minimal + "accepted: {'tells.[': why}":               "neither a finding's id nor a pattern",
	minimal + "given: [none.yaml]":                       "no such file",
	minimal + "given: [empty.yaml]":                      "w.yaml:6:9: empty.yaml holds no object",
	minimal + "given: [nameless.yaml]":                   "a Secret has no metadata.name",
	minimal + "given: [widget.yaml]":                     "the Widget w is in the workload twice",
	minimal + "given: [misspelt.yaml]":                   `did you mean "OPENSTACK_PASSWORD"?`,
	minimal + "controllerManager: please":                "line 6",

	start + "update: [larger.yaml, {files: [larger.yaml]}]":                                "w.yaml:5:23: update changes nothing",
	start + "update: [{file: larger.yaml}]":                                                `unknown key "file"; did you mean "files"?`,
	start + "update: [{service: shop, run: [a]}]":                                          `unknown service "shop"`,
	start + shop + "update: [{service: my-shop}]":                                          "either files, or service with one of run and call",
	start + shop + "update: [{service: my-shop, call: /orders}]":                           "call must be a method and a path",
	start + shop + "update: [{service: my-shop, run: [a], body: b}]":                       "headers and body go with call",
	start + shop + "update: [{service: my-shop, run: [a, '${PORT_2}']}]":                   "which the service my-shop itself does not use",
	start + shop + "update: [" + strings.Repeat("{service: my-shop, run: [a]}, ", 6) + "]": "more than the limit of 5 steps",

	minimal + shop + "given: [chop.yaml]":                                                           `did you mean "SERVICE_MY_SHOP_URL"?`,
	minimal + "services: {Shop: {command: [a], url: 'http://127.0.0.1:${PORT_1}'}}":                 "the service Shop: its name must be",
	minimal + "services: {a: {url: 'http://127.0.0.1:${PORT_1}'}}":                                  "must list a program",
	minimal + "services: {a: {command: [a], url: 'http://127.0.0.1:8200'}}":                         "url must begin with http://127.0.0.1:${PORT_1}",
	minimal + "services: {a: {command: [a], url: 'http://127.0.0.1:1'}}":                            "url must begin with http://127.0.0.1:${PORT_1}",
	minimal + "services: {a: {command: [a], url: 'http://shop.invalid:${PORT_1}'}}":                 "url must begin with",
	minimal + "services: {a: {command: [a, '${PORT1}'], url: 'http://127.0.0.1:${PORT_1}'}}":        `did you mean "PORT_1"?`,
	minimal + "services: {a: {command: [a], url: 'tcp://127.0.0.1:${PORT_1}', pods: {}}}":           "pods must list the ports",
	minimal + "services: {a: {command: [a], url: 'http://127.0.0.1:${PORT_1}', replaces: [vault]}}": "replaces must list URLs",
	minimal + "services: {a: {command: [a, '${APISERVER_UR}'], url: 'http://127.0.0.1:${PORT_1}'}}": `did you mean "APISERVER_URL"?`,
	minimal + "services: {a: {comand: [a]}}":                                                        `did you mean "command"?`,
}

func TestAWrongFileIsRefusedWithItsCause(t *testing.T) {
	source := filepath.Join(folder(t), "w.yaml")
	for content, cause := range wrong {
		NewWithT(t).Expect(Parse(source, []byte(content), rules)).Error().To(MatchError(ContainSubstring(cause)))
	}
}

func TestAServiceAndTheObjectsThatNameItGetTheirValues(t *testing.T) {
	g, dir := NewWithT(t), folder(t)
	f, err := Parse(filepath.Join(dir, "w.yaml"), []byte(minimal+shop+"given: [shop.yaml]"), rules)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f.Services["my-shop"].Fill(func(name string) string { return cmp.Or(map[string]string{WorkDir: "/w"}[name], "7") })).To(Equal(Service{
		Command: []string{"shop", "--workers", "4", "--port=7"}, URL: "http://127.0.0.1:7/api", Dir: dir,
		Env: map[string]string{"DEBUG": "true", "DATA": "/w/db"}, Setup: [][]string{{"fill", "7", "$5"}},
	}))
	filled, cloud, err := Variables{Services: map[string]string{"SERVICE_MY_SHOP_URL": "http://proxy"}}.Fill(f.Given[0])
	g.Expect(cloud, err).To(BeFalse())
	g.Expect(filled.Object["data"]).To(HaveKeyWithValue("url", "http://proxy/x"))
}

func TestAServiceReplacesOnlyWholeURLs(t *testing.T) {
	all := Services{"vault": {Replaces: []string{"https://vault.example.com/"}}, "admin": {Replaces: []string{"https://vault.example.com/admin"}}}
	for text, want := range map[string]string{
		"https://vault.example.com":               "${SERVICE_VAULT_URL}",
		`url = "https://vault.example.com/v1/$1"`: `url = "${SERVICE_VAULT_URL}/v1/$1"`,
		"https://vault.example.com/admin/users":   "${SERVICE_ADMIN_URL}/users",
		"https://vault.example.com/administrator": "${SERVICE_VAULT_URL}/administrator",
		"https://vault.example.com:8200":          "https://vault.example.com:8200",
		"https://vault.example.com.test":          "https://vault.example.com.test",
	} {
		object := &unstructured.Unstructured{Object: map[string]any{"spec": []any{text}}}
		all.replaceURLs(object)
		NewWithT(t).Expect(object.Object["spec"]).To(ConsistOf(want))
	}
}

func TestEachUpstreamWorkloadOpens(t *testing.T) {
	g := NewWithT(t)
	paths, err := filepath.Glob("../../../fixtures/upstream/*.yaml")
	g.Expect(paths, err).NotTo(BeEmpty())
	for _, path := range paths {
		if filepath.Base(path) != "subject.yaml" {
			g.Expect(Load(path, rules)).To(HaveField("Apply", Not(BeEmpty())), path)
		}
	}
}

func TestConditions(t *testing.T) {
	g := NewWithT(t)
	object := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"size": int64(2), "many": slices.Repeat([]any{"x"}, 200)}}}
	holds := func(expression string) (bool, string, error) {
		condition, err := Compile(expression)
		g.Expect(err).NotTo(HaveOccurred())
		return condition.Holds(object)
	}
	g.Expect(holds("object.spec.size >= 1.5")).To(BeTrue())
	g.Expect(holds("object.?status.ready.orValue(false)")).To(BeFalse())
	ok, whyNot, err := holds("object.status.ready")
	g.Expect(ok, err).To(BeFalse())
	g.Expect(whyNot).To(Equal("no such key: status"))
	_, _, err = holds("object.spec.size")
	g.Expect(err).To(MatchError("done must be true or false, but is of type int"))
	_, _, err = holds("object.spec.many.all(a, object.spec.many.all(b, object.spec.many.all(c, a == c)))")
	g.Expect(err).To(MatchError("done costs more than the limit of 1000000"))
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	g := NewWithT(t)
	schema, err := jsonschema.NewCompiler().Compile("../../../schemas/workload.schema.json")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(slices.Sorted(maps.Keys(schema.Properties))).To(Equal(slices.Sorted(maps.Keys(yamlfile.Keys(reflect.TypeFor[File]())))))
	validate := func(content string) error {
		var document any
		g.Expect(yaml.Unmarshal([]byte(content), &document)).To(Succeed())
		return schema.Validate(document)
	}
	g.Expect(validate(full + steps)).To(Succeed())
	g.Expect(validate(start + "pods: [{name: a*, after: never, exec: [{command: ls, stdout: 1}]}]")).To(Succeed())
	for _, content := range []string{minimal + "pods: [{after: soon}]", minimal + "aply: []", minimal + "name: Not/This", minimal + "within: {tell: 15}", minimal + "accepted: {tell.x: y}"} {
		g.Expect(validate(content)).NotTo(Succeed(), content)
	}
	for _, name := range []string{"node-maintenance", "infra-errors"} {
		path := "../../../fixtures/workloads/" + name + ".yaml"
		g.Expect(Load(path, rules)).To(HaveField("Subject", "reference-"+name))
		content, err := os.ReadFile(path)
		g.Expect(validate(string(content)), err).To(Succeed())
	}
}

func FuzzParse(f *testing.F) {
	source := filepath.Join(folder(f), "w.yaml")
	f.Add(full)
	for content := range wrong {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if strings.ContainsAny(strings.NewReplacer("telltale/v1", "", "mine/", "").Replace(content), `/\!`) || strings.Contains(content, "..") {
			t.Skip("it could name a file outside the test's folder")
		}
		g := NewWithT(t)
		w, err := Parse(source, []byte(content), rules)
		if err != nil {
			g.Expect(err.Error()).To(HavePrefix(source))
			return
		}
		g.Expect(w.Name).To(MatchRegexp(`^[a-z0-9-]+$`))
		g.Expect(w.Apply).NotTo(BeEmpty())
		condition, err := Compile(w.Done)
		g.Expect(err).NotTo(HaveOccurred())
		_, _, _ = condition.Holds(w.Apply[0])
	})
}
