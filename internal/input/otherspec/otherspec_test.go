package otherspec

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/printable"
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	objects, err := manifest.Parse([]byte(text))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return objects[0]
}

func widget(t *testing.T, spec string) *unstructured.Unstructured {
	return object(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {"+spec+"}}")
}

// crds defines the Widget, whose spec has these properties.
func crds(t *testing.T, properties string) []*apiextensionsv1.CustomResourceDefinition {
	t.Helper()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	NewWithT(t).Expect(yaml.Unmarshal([]byte("spec: {group: example.com, names: {kind: Widget}, versions: [{name: v1, schema: {openAPIV3Schema: "+
		"{properties: {spec: {type: object, properties: {"+properties+"}}}}}}]}"), crd)).To(Succeed())
	return []*apiextensionsv1.CustomResourceDefinition{crd}
}

// results applies each change, and returns its name and the spec that it gives, without quotes.
func results(t *testing.T, w *workload.File, properties string) (all []string) {
	t.Helper()
	for _, c := range List(w, crds(t, properties)).All {
		if !c.Given {
			other, err := Apply(c.Patch, w.Apply[0])
			NewWithT(t).Expect(err).NotTo(HaveOccurred(), c.Patch)
			all = append(all, c.Field+"."+cmp.Or(c.Variant, c.How)+" "+strings.ReplaceAll(string(printable.JSON(other.Object["spec"])), `"`, ""))
		}
	}
	return all
}

const (
	text      = "{type: string}"
	resources = "{type: object, properties: {limits: {type: object}, requests: {type: object, additionalProperties: {pattern: KMGTPE}}}}"
)

func TestEachKindOfFieldHasItsChanges(t *testing.T) {
	for name, c := range map[string]struct {
		properties, sample string
		want               []string
	}{
		"enum with a default": {"mode: {type: string, enum: [a, b, c], default: a}", "", []string{"mode.to-b {mode:b}", "mode.to-c {mode:c}"}},
		"switch":              {"fast: {type: boolean}", "", []string{"fast.on {fast:true}", "fast.off {fast:false}"}},
		"switch that is set":  {"fast: {type: boolean}", "fast: true", []string{"fast.removed {}", "fast.off {fast:false}"}},
		"bounded number": {"size: {type: integer, minimum: 1, maximum: 9}", "size: 3",
			[]string{"size.raised {size:4}", "size.removed {}", "size.lowered {size:2}", "size.minimum {size:1}", "size.maximum {size:9}"}},
		"huge maximum":    {"size: {type: integer, minimum: 2, exclusiveMinimum: true, maximum: 1000}", "", []string{"size.set {size:3}"}},
		"quantity":        {"disk: {pattern: KMGTPE, default: 10Gi}", "", []string{"disk.raised {disk:20Gi}", "disk.lowered {disk:5Gi}", "disk.zero {disk:0}"}},
		"text":            {"title: " + text, "title: a", []string{"title.changed {title:telltale-other}", "title.removed {}", "title.emptied {title:}"}},
		"pattern":         {`release: {type: string, pattern: '^v\d'}`, "", []string{"release.set {release:v1.2.3}"}},
		"image and times": {"image: " + text + ", timeout: {type: string}", "", []string{"image.set {image:telltale.invalid/other:2}", "timeout.set {timeout:90s}"}},
		"list": {"ports: {type: array, items: {type: integer}}", "ports: [80, 8081]",
			[]string{"ports.item-added {ports:[80,8081,8082]}", "ports.removed {}", "ports.emptied {ports:[]}", "ports.item-removed {ports:[80]}"}},
		"map": {"labels: {type: object, additionalProperties: " + text + "}", "labels: {a: b}",
			[]string{"labels.key-added {labels:{a:b,telltale-key:telltale-other}}", "labels.removed {}", "labels.key-removed {labels:{}}", "labels.changed {labels:{a:telltale-other}}"}},
		"optional object": {"tls: {type: object, required: [days], properties: {days: {type: integer, minimum: 2}, enabled: {type: boolean}}}", "", []string{
			"tls.set {tls:{days:2}}", "tls.days.set {tls:{days:2,enabled:true}}", "tls.enabled.on {tls:{days:2,enabled:true}}", "tls.enabled.off {tls:{days:2,enabled:false}}"}},
		"address":           {"endpoint: " + text + ", port: {type: integer}, source: " + text, "endpoint: db, port: 1, source: 'https://a.example'", nil},
		"required address":  {"remote: {type: object, required: [url], properties: {url: " + text + ", name: " + text + "}}", "", nil},
		"no schema":         {"", "size: 1", nil},
		"embedded, not set": {"resources: " + resources, "", []string{"resources.set {resources:{limits:{cpu:200m,memory:1Gi},requests:{cpu:200m,memory:1Gi}}}"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := &workload.File{Apply: []*unstructured.Unstructured{widget(t, c.sample)}}
			NewWithT(t).Expect(results(t, w, c.properties)).To(Equal(c.want))
		})
	}
}

func TestFieldsInsideTheSampleAreChangedInPlace(t *testing.T) {
	w := &workload.File{Apply: []*unstructured.Unstructured{widget(t, "notes: {enabled: false}, pools: [{name: a, size: 1}], resources: {requests: {cpu: 1}}")}}
	NewWithT(t).Expect(strings.Join(results(t, w, "notes: {type: object, properties: {enabled: {type: boolean}, text: "+text+"}}, resources: "+resources+
		", pools: {type: array, items: {type: object, properties: {name: "+text+", size: {type: integer}}}}"), "\n")).To(And(
		ContainSubstring("notes.text.set {notes:{enabled:true,text:telltale-other},"),
		MatchRegexp(`pools.item-added .*\[{name:a,size:1},{name:a-2,size:1}\]`),
		MatchRegexp(`pools.size.raised .*\[{name:a,size:2}\]`),
		MatchRegexp(`resources.requests.lowered .*{cpu:500m}`),
		Not(ContainSubstring("resources.limits")),
	))
}

func TestOtherSamplesAndGivenObjectsGiveValues(t *testing.T) {
	g := NewWithT(t)
	w := &workload.File{
		Apply:   []*unstructured.Unstructured{widget(t, "")},
		Samples: []*unstructured.Unstructured{widget(t, "title: b"), widget(t, "title: b"), widget(t, "title: 'http://a.example'")},
	}
	w.Given = append(w.Given, object(t, "{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {a: YQ==}, stringData: {b: 'https://a.example', host: db}}"))
	g.Expect(results(t, w, "secretName: "+text+", title: "+text)).To(HaveExactElements(
		"title.sample-1 {title:b}", "secretName.set {secretName:telltale-other}", "secretName.given {secretName:login}", "title.set {title:telltale-other}"))
	g.Expect(List(w, nil).All).To(HaveExactElements(And(HaveField("Object", "Secret login"), HaveField("Given", true), HaveField("Patch", ContainSubstring("/data/a")))))
}

func TestOwnFieldsComeFirstAndTheListIsBounded(t *testing.T) {
	g, w := NewWithT(t), &workload.File{Apply: []*unstructured.Unstructured{widget(t, "")}}
	properties := "a: " + resources + ", b: " + resources
	for i := range MaxChanges - 1 {
		properties += fmt.Sprintf(", f%d: %s", i, text)
	}
	changes := List(w, crds(t, properties))
	g.Expect(changes).To(And(HaveField("All", HaveLen(MaxChanges)), HaveField("PastLimit", 1)))
	g.Expect(changes.All).To(And(ContainElement(HaveField("Field", "a")), Not(ContainElement(HaveField("Field", "b")))))
	g.Expect(List(w, crds(t, properties))).To(Equal(changes))
}

func TestAFieldThatIsDescribedAsImmutableIsOnlyCreatedWith(t *testing.T) {
	w := &workload.File{Apply: []*unstructured.Unstructured{widget(t, "")}, Updates: []workload.Update{{Objects: []*unstructured.Unstructured{widget(t, "zone: b")}}}}
	NewWithT(t).Expect(List(w, crds(t, "zone: {type: string, description: It cannot be changed.}")).All).To(HaveExactElements(
		HaveField("Field", "update"), And(HaveField("Field", "zone"), HaveField("NoUpdate", true))))
}

func TestAPatchIsDescribedByWhatItGives(t *testing.T) {
	NewWithT(t).Expect(Describe(`[{"op":"add","path":"/spec/a~1b","value":{"c":[]}},{"op":"remove","path":"/spec/d"}]`)).To(Equal(`spec.a/b = {"c":[]} and no spec.d`))
}

func TestAGivenCustomObjectIsChangedToo(t *testing.T) {
	w := &workload.File{}
	w.Given = append(w.Given, widget(t, ""))
	NewWithT(t).Expect(List(w, crds(t, "title: "+text)).All).To(HaveExactElements(And(HaveField("Field", "Widget.title"), HaveField("Given", true))))
}
