package step_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

const invalid = `
	- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {"no spaces": b}}`

func TestRejectedPassesOnAnApplyAPatchAndAnUpdate(t *testing.T) {
	trialtest.Toy(ready + invalid + `
		  rejected: code == 422 && reason == "Invalid" && message.contains("no spaces")
		- patch: {metadata: {labels: {"no spaces": b}}}
		  rejected: code == 422
		- update: {apiVersion: v1, kind: Secret, metadata: {name: login}, type: example.com/other}
		  rejected: message.contains("immutable")
		- noMatch: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}
		- expect: object.kind == "Widget"`).Passes(t)
}

func TestRejectedFailsIfTheWriteIsAccepted(t *testing.T) {
	trialtest.Toy(`
		- apply: widget.yaml
		  rejected: code == 422`).Fails(t, "step 1: it is rejected, and code == 422.*it was accepted")
}

func TestRejectedFailsOnAnotherMessage(t *testing.T) {
	trialtest.Toy(invalid+`
		  rejected: message.contains("too big")`).Fails(t, `too big.*code = 422, reason = "Invalid", message = .*no spaces`)
}

func TestRejectedReadsAWebhooksDenial(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Code: http.StatusForbidden, Message: "not that name"}}
		_ = json.NewEncoder(w).Encode(review)
	}))
	defer server.Close()
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	trialtest.Toy(ready + `
		- apply:
		    apiVersion: admissionregistration.k8s.io/v1
		    kind: ValidatingWebhookConfiguration
		    metadata: {name: names}
		    webhooks:
		      - name: names.example.com
		        admissionReviewVersions: [v1]
		        sideEffects: None
		        clientConfig: {url: "` + server.URL + `", caBundle: ` + ca + `}
		        rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]
		        matchConditions: [{name: banned, expression: object.metadata.name == "banned"}]
		- run: ['${SELF}', client, await-denial, banned]
		- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: banned}}
		  rejected: 'code == 403 && message.endsWith("denied the request: not that name")'`).Passes(t)
}
