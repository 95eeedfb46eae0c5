package rejections

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Files scans the named logs, where "-" is stdin. It is an error if one cannot be opened, which it finds out first, or
// if they hold text but not one audit entry, or no rejection but entries that cannot be judged: that must not pass for a log without any.
func Files(ctx context.Context, names []string, stdin io.Reader) (Summary, error) {
	for _, name := range names {
		if name == "-" {
			continue
		}
		if info, err := os.Stat(name); err != nil {
			return Summary{}, fmt.Errorf("opening the audit log: %w", err)
		} else if info.IsDir() {
			return Summary{}, fmt.Errorf("%s is a folder: name the audit logs in it", name)
		}
	}
	var s Scanner
	for _, name := range names {
		if err := s.file(ctx, name, stdin); err != nil {
			return Summary{}, err
		}
	}
	sum := s.Summary()
	if sum.Lines == 0 && sum.Damaged > 0 {
		return sum, fmt.Errorf("no audit entries (%s): they must be JSON, as --audit-log-format=json or GKE writes them, whatever is around it, "+
			"or CSV whose first line names columns such as Verb and ResponseStatus", sum.Warnings()[0])
	} else if sum.Lines == 0 {
		return sum, fmt.Errorf("no audit entries: there is nothing in %s, so whether any watch was rejected cannot be said", strings.Join(names, " or "))
	} else if s.gkeWrites == sum.Lines {
		return sum, errors.New("whether any watch was rejected cannot be said: all entries are of writes. " + noReads)
	} else if sum.Rejected == 0 && sum.Undecided > 0 {
		return sum, fmt.Errorf("whether any watch was rejected cannot be said: of %d entries, %d lack what that takes, such as %s: export them whole", sum.Lines, sum.Undecided, s.undecided)
	}
	return sum, nil
}

func (s *Scanner) file(ctx context.Context, name string, stdin io.Reader) error {
	if name == "-" {
		return s.Scan(ctx, "stdin", stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return fmt.Errorf("opening the audit log: %w", err)
	}
	defer func() { _ = file.Close() }()
	return s.Scan(ctx, name, file)
}
