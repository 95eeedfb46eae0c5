package timeshift

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/telltale/telltale/internal/process/scratch"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/timing"
)

// sleeperArgument makes any program that links this package into the one on which Check tries.
const sleeperArgument = "telltale-clock-check"

const (
	sleeperReady = "sleeping"
	// checkLimit is how long the check may take on an overloaded machine.
	checkLimit = time.Minute
)

func init() {
	if len(os.Args) != 2 || os.Args[1] != sleeperArgument {
		return
	}
	begun, timer := time.Now(), time.After(time.Hour)
	fmt.Println(sleeperReady)
	<-timer
	if time.Now().Unix()-begun.Unix() < int64(time.Hour.Seconds()) {
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// Check shows that a program's clock really moves on this machine, or says why it does not. It starts a program that sleeps for an
// hour, and has it wake up.
func Check(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := scratch.New()
	if err != nil {
		return err
	}
	sleeper, err := supervise.Start(dir.Path, supervise.Command{Args: []string{self, sleeperArgument}})
	if err == nil {
		err = wakeSleeper(ctx, sleeper)
		sleeper.Kill()
	}
	return errors.Join(err, dir.Remove())
}

func wakeSleeper(ctx context.Context, sleeper *supervise.Process) error {
	_, err := timing.Wait(ctx, timing.Poll, checkLimit, func() bool {
		return sleeper.Ended() || sleeper.PID() > 0 && strings.Contains(sleeper.Output.String(), sleeperReady)
	})
	if err != nil {
		return err
	}
	p, err := Attach(sleeper.PID())
	if err != nil {
		return err
	}
	defer p.Close()
	if err := p.Set(Offsets{time.Hour, time.Hour}); err != nil {
		return err
	}
	woke, err := timing.Wait(ctx, timing.Poll, checkLimit, func() bool {
		if !sleeper.Ended() {
			p.Wake()
		}
		return sleeper.Ended()
	})
	if err == nil && (!woke || sleeper.Exit() != supervise.Exit{}) {
		err = errors.New("a program that slept for an hour did not wake up at the right time when its clock was moved")
	}
	return err
}
