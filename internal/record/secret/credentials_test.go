package secret

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func learnt(key, value string) *Redactor {
	r := &Redactor{}
	r.Learn(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "login"},
		"data": map[string]any{key: base64.StdEncoding.EncodeToString([]byte(value))},
	}})
	return r
}

func TestCredentialsAreFoundInsideValues(t *testing.T) {
	const it = "staple-gun-9000"
	line := strings.Repeat("MHcC", 16)
	for _, c := range []struct{ key, value, credential string }{
		{"password", it + "\n", it}, {"DB_PASS", it, it}, {"apiKey", it, it}, {"apikey", it, it}, {"clientSecret", it, it}, {"value", it, it},
		{"admin", "x7Kq9ZpL2mVb8", "x7Kq9ZpL2mVb8"},
		{"password", "user: " + it, "user: " + it},
		{"dsn", "postgres://app:" + it + "@db/app", it},
		{"url", "https://app:p%40ss-" + it + "@db.example/app", "p@ss-" + it},
		{"dsn", "app:" + it + "@tcp(db.example:3306)/app", it},
		{"dsn", "host=db.example user=administrator password=" + it, it},
		{"connection", "Server=db.example;User Id=administrator;Password=" + it + ";", it},
		{"endpoint", "https://db.example/app?token=" + it + "&v=1", it},
		{"config", `{"user":"administrator","pin":"1234"}`, `{"user":"administrator","pin":"1234"}`},
		{"header", "Bearer " + it, it},
		{".netrc", "machine db.example login administrator password " + it, it},
		{".dockerconfigjson", `{"auths":{"db.example":{"auth":"` + base64.StdEncoding.EncodeToString([]byte("administrator:"+it)) + `"}}}`, it},
		{"clouds.yaml", "clouds:\n  a:\n    auth:\n      auth_url: https://db.example/app\n      username: administrator\n      password: " + it, it},
		{"cloud.conf", "[Global]\r\nusername = administrator\r\npassword = \"" + it + "\"\r\n", it},
		{"settings.xml", "<server><username>administrator</username><password>" + it + "</password></server>", it},
		{"env", `[{"name":"DB_PASSWORD","value":"` + it + `"},{"name":"DB_USER","value":"administrator"}]`, it},
		{"config", `{"nested":"{\"token\":\"` + it + `\"}"}`, it},
		{"tls.pem", "-----BEGIN EC PRIVATE " + "KEY-----\n" + line + "\n-----END EC PRIVATE KEY-----\n", line},
	} {
		g, r := NewWithT(t), learnt(c.key, c.value)
		for _, text := range []string{c.value, c.credential, fmt.Sprintf("%q", c.value), base64.StdEncoding.EncodeToString([]byte(c.value))} {
			g.Expect(r.Find("with "+text)).To(ConsistOf(HaveField("Secret", "login/"+c.key)), text)
			g.Expect(r.String("with " + text)).NotTo(ContainSubstring(c.credential))
		}
		g.Expect(r.Find("administrator at https://db.example/app")).To(BeEmpty(), c.value)
	}
}

func TestWhatAnErrorMayWellMentionIsNoCredential(t *testing.T) {
	for key, value := range map[string]string{
		"username": "administrator", "url": "https://widgets.example/v3", "authURL": "https://keystone.example:5000/v3", "tokenURL": "https://a.example/token",
		"server": "db-1.internal.example", "primary": "db-1.internal.example:5432", "secretName": "other-secret-2", "cluster": "production-europe-1",
		"AWS_ACCESS_KEY_ID": "AKIA0123456789EXAMPLE", "tenant": "0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a", "passwordFile": "/etc/login/password",
		"ssh-publickey": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5", "ca.crt": "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIU==\n-----END CERTIFICATE-----",
		"token": "short", "password": "password", "value": "https://widgets.example/v3",
	} {
		NewWithT(t).Expect(learnt(key, value).Find(value)).To(BeEmpty(), key)
	}
}

func TestAWordThatChoosesAKindOfAuthenticationIsNoCredential(t *testing.T) {
	for _, c := range []struct {
		key, value string
		secret     bool
	}{
		{"autoAuthMechanism", "SCRAM-SHA-256", false}, {"auth_strategy", "keystone", false},
		{"auth_ticket", "x7Kq9ZpL2mVb8", true}, {"authString", "staple-gun-9000", true}, {"auth_password", "staple-gun-9000", true},
		{"REDIS_AUTH", "staple-gun-9000", true}, {"secretAuthPhrase", "staple-gun-9000", true},
	} {
		found := learnt("config", fmt.Sprintf("{%q: %q}", c.key, c.value)).Find("it is " + c.value)
		NewWithT(t).Expect(len(found) > 0).To(Equal(c.secret), "%+v", c)
	}
}
