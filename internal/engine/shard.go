package engine

import (
	"crypto/sha256"
	"fmt"

	"github.com/telltale/telltale/internal/report"
)

// ParseShard reads I/N. The empty string gives nil.
func ParseShard(text string) (*report.Shard, error) {
	if text == "" {
		return nil, nil
	}
	var shard report.Shard
	_, _ = fmt.Sscanf(text, "%d/%d", &shard.Index, &shard.Count)
	if fmt.Sprintf("%d/%d", shard.Index, shard.Count) != text || shard.Index < 1 || shard.Index > shard.Count {
		return nil, fmt.Errorf("--shard must be I/N with I from 1 to N, such as 2/3, not %q", text)
	}
	return &shard, nil
}

// Shard gives the items to the shards in turn, and returns those of this one. It sets the shard's digest from each item's name.
func Shard[T any](items []T, shard *report.Shard, name func(T) string) []T {
	if shard == nil {
		return items
	}
	var mine []T
	digest := sha256.New()
	for i, item := range items {
		_, _ = fmt.Fprintf(digest, "%q", name(item))
		if i%shard.Count == shard.Index-1 {
			mine = append(mine, item)
		}
	}
	shard.Selection = fmt.Sprintf("%x", digest.Sum(nil)[:8])
	return mine
}
