package secret

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheCredentialsOfACommandLineAreHiddenAndItsOtherValuesAreNot(t *testing.T) {
	g, r := NewWithT(t), &Redactor{}
	r.Arguments([]string{"./manager", "--db-pass=tulip-9", "--api-key", "x7Kq9ZpL2mVb8", "--db=postgres://app:daisy-77@db/app", "--use-token=False",
		"--tls-key=/certs/tls.key", "--image=shop/web:1", "--log-level", "debug"})
	g.Expect(r.String("tulip-9 x7Kq9ZpL2mVb8 daisy-77 False /certs/tls.key shop/web:1 debug")).To(
		Equal("[REDACTED] [REDACTED] [REDACTED] False /certs/tls.key shop/web:1 debug"))
	g.Expect(r.Find("tulip-9")).To(BeEmpty())
}

func TestALabelledCredentialIsHiddenThoughNobodyHasNamedIt(t *testing.T) {
	for _, text := range []string{
		"DB_PASS=tulip-9", "GITHUB_PAT=tulip-9", `{"AZURE_STORAGE_KEY":"tulip-9"}`, "SENTRY_DSN=https://tulip-9@sentry.example/1", "--db-pass=tulip-9",
		`['op.py', '--api-key', 'tulip-9']`, `["./op" "--api-key" "tulip-9"]`, `{"msg":"argv [\"--db-pass\",\"tulip-9\"]"}`, "[./op --api-key tulip-9]",
	} {
		NewWithT(t).Expect(new(Redactor).String(text)).NotTo(ContainSubstring("tulip"))
	}
}

func TestAWebhookURLInASecretIsACredential(t *testing.T) {
	const token = "kTq8XzLm4PvB7nRw2YcD9sHa"
	for key, address := range map[string]string{"url": "https://hooks.chat.example/services/T0/B0/" + token, "webhookURL": "https://chat.example/" + token} {
		NewWithT(t).Expect(learnt(key, address).Find(`Post "`+address+`": refused`)).To(HaveLen(1), key)
	}
	r := learnt("address", "https://chat.example/in/"+token)
	NewWithT(t).Expect(r.String("Post https://chat.example/in/" + token)).To(Equal("Post https://chat.example/in/[REDACTED]"))
}

func TestRedactionLeavesWhatRulesAndIDsAreMadeOf(t *testing.T) {
	g, r := NewWithT(t), &Redactor{IsPublic: func(value string) bool { return value == "Failed" }}
	r.Setting("PASSWORD", "Failed")
	r.Setting("DB_PASSWORD", "able")
	r.Setting("TLS_SECRET", "web-cert")
	g.Expect(r.String("Failed: unable to use able; PASSWORD=Failed")).To(Equal("Failed: unable to use [REDACTED]; PASSWORD=[REDACTED]"))
	g.Expect(r.Identifier("shop/web-cert")).To(Equal("shop/web-cert"))
	const wrapped = `cannot read the secret: "secrets is forbidden: the user cannot get this resource"`
	g.Expect(r.String(wrapped)).To(Equal(wrapped))
}
