package step

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/trial/env"
)

// Patch patches the object that was applied last, or others.
type Patch struct {
	// Content is a mapping that is merged, a list of JSON Patch operations, or a file with either.
	Content scenario.Content `yaml:"patch"`
	// Of names the objects to patch.
	Of           scenario.Pattern `yaml:"of,omitempty"`
	WriteOptions `yaml:",inline"`

	JSON json.RawMessage `yaml:"-"`
}

func (s *Patch) load(here scenario.Place) (err error) {
	const forms = "patch must be a mapping with text for keys, which is merged, a list of JSON Patch operations, or a file with either"
	here = here.At("patch")
	s.JSON, err = s.Content.JSON(here)
	if err != nil {
		return fmt.Errorf("%w; %s", err, forms)
	}
	if !strings.ContainsRune("{[", rune(s.JSON[0])) {
		return here.Errorf(forms)
	}
	return nil
}

// Check implements Step.
func (s *Patch) Check(c *scenario.Checker) error {
	err := cmp.Or(s.check(c), c.CheckReferences("patch", string(s.JSON)))
	switch {
	case err != nil:
		return err
	case s.Of != "":
		return checkPattern(c, "of", s.Of)
	case !c.Applied:
		return c.At("patch").Errorf("no earlier step applies an object to patch")
	}
	return nil
}

// Run implements Step.
func (s *Patch) Run(ctx context.Context, e *env.Env) error {
	var content any
	err := kjson.Unmarshal(s.JSON, &content)
	targets := []env.Object{e.Script.LastApplied}
	if s.Of != "" && err == nil {
		targets, err = find(ctx, e, s.Of)
	}
	if err != nil {
		return err
	}
	if err := begin(ctx, e, s, cmp.Or(string(s.Of), "the object")); err != nil {
		return err
	}
	merged, isMerge := content.(map[string]any)
	kind := types.JSONPatchType
	if isMerge {
		kind = types.MergePatchType
	}
	patch := client.RawPatch(kind, []byte(printable.JSON(e.Script.Kept.Fill(content))))
	var writes []env.Write
	for _, target := range targets {
		writes = append(writes, func(ctx context.Context) (*unstructured.Unstructured, error) {
			patched := target.DeepCopy()
			err := e.Client.Patch(ctx, patched, patch)
			if err == nil && merged["status"] != nil { // if there is no subresource, the first patch has stored the status
				err = client.IgnoreNotFound(e.Client.Status().Patch(ctx, patched, patch))
			}
			if _, ours := e.Objects.Current(target); ours && err == nil {
				e.NoteUpdate()
			}
			return patched, err
		})
	}
	return s.perform(ctx, e, writes)
}
