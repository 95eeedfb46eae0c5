package initialize

import (
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/telltale/telltale/internal/input/install"
)

// checkObjects refuses objects that the apiserver would clearly refuse. CEL rules and webhooks are applied later, in the sweep.
func checkObjects(m *install.Manifest, objects []*unstructured.Unstructured) error {
	mutated := slices.ContainsFunc(m.Webhooks, func(o *unstructured.Unstructured) bool { return o.GetKind() == "MutatingWebhookConfiguration" })
	for _, o := range objects {
		kind, err := o.GroupVersionKind(), error(nil)
		if crd := m.CRD(kind.GroupKind()); crd != nil {
			err = checkCustom(crd, o.DeepCopy(), mutated)
		} else if !scheme.Scheme.Recognizes(kind) && kind.Group != apiextensionsv1.GroupName {
			err = fmt.Errorf("the installation has no CRD for %s: if a chart leaves its CRDs out by default, turn them on with --values, "+
				"or give them with another --install", kind.GroupKind())
		}
		if err != nil {
			return fmt.Errorf("the %s %s: %w", kind.Kind, o.GetName(), err)
		}
	}
	return nil
}

func checkCustom(crd *apiextensionsv1.CustomResourceDefinition, o *unstructured.Unstructured, mutated bool) error {
	version := o.GroupVersionKind().Version
	if !apihelpers.HasServedCRDVersion(crd, version) {
		return fmt.Errorf("its CRD does not serve the version %s", version)
	}
	shipped, err := apihelpers.GetSchemaForVersion(crd, version)
	if err != nil || shipped == nil || shipped.OpenAPIV3Schema == nil {
		return err
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(shipped.OpenAPIV3Schema, &props, nil); err != nil {
		return err
	}
	structure, err := schema.NewStructural(&props)
	if err != nil {
		return fmt.Errorf("its CRD's schema: %w", err)
	}
	delete(o.Object, "status")
	unknown := pruning.PruneWithOptions(o.Object, structure, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	if len(unknown) > 0 {
		return fmt.Errorf("its CRD's schema has no field %s", unknown[0])
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(o.Object, structure)
	defaulting.Default(o.Object, structure)
	validator, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return fmt.Errorf("its CRD's schema: %w", err)
	}
	// A webhook may yet fill in what is missing, the sweep fills in its variables, and a placeholder gets a warning.
	problems := slices.DeleteFunc(validation.ValidateCustomResource(nil, o.Object, validator), func(e *field.Error) bool {
		text, _ := e.BadValue.(string)
		return mutated && e.Type == field.ErrorTypeRequired || sweepVariable.MatchString(text) || placeholder.MatchString(text)
	})
	if len(problems) > 0 {
		return fmt.Errorf("its CRD's schema refuses it: %w", problems.ToAggregate())
	}
	return nil
}
