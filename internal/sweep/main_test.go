package sweep

import (
	"encoding/json"
	"flag"
	"log"
	"os"
	"testing"

	"go.uber.org/goleak"

	"github.com/telltale/telltale/internal/dev/toy"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial"
)

// TestMain lets the test binary be a sweep's worker, and each of the toy controllers.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == engine.WorkerCommand {
		err := engine.Work(func(_ string, definition json.RawMessage, subject *subjectfile.File) (*stage.Case, error) {
			return trial.Build(definition, subject)
		})
		if err != nil {
			log.Fatal(err)
		}
		return
	}
	ran := toy.Main(os.Args[1:])
	if ran {
		return
	}
	_ = flag.Set("test.parallel", "5") // they mostly wait
	_ = os.Setenv("TERM", "xterm")
	goleak.VerifyTestMain(m)
}
