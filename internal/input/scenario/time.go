package scenario

import (
	"fmt"
	"time"
)

// maxTime is the longest time that a step may name.
const maxTime = 10 * time.Minute

// Time is a duration as it is written, such as 10s.
type Time string

// Seconds writes a duration as a Time.
func Seconds(d time.Duration) Time { return Time(fmt.Sprint(d.Seconds(), "s")) }

// Or returns the duration, or the usual one if none is written.
func (t Time) Or(usual time.Duration) time.Duration {
	if d, err := time.ParseDuration(string(t)); err == nil {
		return d
	}
	return usual
}

// Check refuses a time that has no unit or is out of range.
func (t Time) Check(here Place) error {
	if d := t.Or(0); t != "" && (d <= 0 || d > maxTime) {
		return here.Errorf("%s must be a time with a unit, above zero and up to %.0fm, such as 10s, not %q", here.Key(), maxTime.Minutes(), t)
	}
	return nil
}
