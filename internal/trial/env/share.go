package env

// share returns a decoded JSON value that is equal to newer, and is made of older's parts wherever they are the same. So the versions
// of an object take memory only for what has changed. It uses newer up, and neither may be changed afterwards.
func share(newer, older any) (shared any, same bool) {
	switch n := newer.(type) {
	case map[string]any:
		o, alike := older.(map[string]any)
		same = alike && len(n) == len(o)
		for key, value := range n {
			before, had := o[key]
			var kept bool
			n[key], kept = share(value, before)
			same = same && had && kept
		}
	case []any:
		o, alike := older.([]any)
		same = alike && len(n) == len(o)
		for i := range min(len(n), len(o)) {
			var kept bool
			n[i], kept = share(n[i], o[i])
			same = same && kept
		}
	case string, int64, float64, bool, nil:
		same = newer == older
	}
	if same {
		return older, true
	}
	return newer, false
}
