package stage

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/input/subjectfile"
)

func TestTheCredentialsInAnImageAreHidden(t *testing.T) {
	file := &subjectfile.File{Unpacked: &subjectfile.Image{Cmd: []string{"--password=staple-gun-9000"}, Env: []string{"API_TOKEN=paper-clip-7000", "MODE=production"}}}
	NewWithT(t).Expect(Redact(file, errors.New("staple-gun-9000 paper-clip-7000 production"))).To(MatchError(
		And(Not(ContainSubstring("staple")), Not(ContainSubstring("paper")), HaveSuffix("production"))))
}
