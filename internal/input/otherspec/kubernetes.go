package otherspec

import "slices"

// embeddedType is one of Kubernetes' own types, as a CRD embeds it. Its thousands of fields are mostly passed on as they are, so
// only those are changed that a sample has.
type embeddedType struct {
	name string
	// shape lists properties that together only this type has.
	shape []string
	// example is a valid value with which pods still start, as JSON. Without one, it has only what it requires.
	example string
	// alsoTry lists the properties that are changed though no sample has them.
	alsoTry []string
}

const (
	exampleContainer = `{"name":"` + OtherText + `","image":"` + otherImage + `"}`
	exampleSelector  = `{"matchLabels":{"` + addedKey + `":"` + OtherText + `"}}`
)

var embeddedTypes = []embeddedType{
	{name: "Affinity", shape: []string{"nodeAffinity", "podAffinity", "podAntiAffinity"}, example: `{"nodeAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":` +
		`[{"weight":1,"preference":{"matchExpressions":[{"key":"` + addedKey + `","operator":"Exists"}]}}]}}`},
	{name: "Container", shape: []string{"image", "command", "terminationMessagePath"}, example: exampleContainer, alsoTry: []string{"env", "resources"}},
	{name: "EnvFromSource", shape: []string{"configMapRef", "prefix", "secretRef"}, example: `{"configMapRef":{"name":"` + OtherText + `","optional":true}}`},
	{name: "EnvVar", shape: []string{"name", "value", "valueFrom"}, example: `{"name":"TELLTALE_KEY","value":"` + OtherText + `"}`},
	{name: "JobSpec", shape: []string{"backoffLimit", "completionMode", "template"}, alsoTry: []string{"parallelism"}},
	{name: "LabelSelector", shape: []string{"matchExpressions", "matchLabels"}, example: exampleSelector},
	{name: "Lifecycle", shape: []string{"postStart", "preStop"}, example: `{"preStop":{"exec":{"command":["true"]}}}`},
	{name: "Object", shape: []string{"apiVersion", "kind", "metadata", "spec"}, alsoTry: []string{"spec"}},
	{name: "ObjectMeta", shape: []string{"annotations", "finalizers", "labels", "name", "namespace"}, alsoTry: []string{"annotations", "labels"}},
	{name: "PersistentVolumeClaimSpec", shape: []string{"accessModes", "dataSource", "volumeName"},
		example: `{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}`},
	{name: "PodSecurityContext", shape: []string{"fsGroup", "runAsUser", "sysctls"}, example: `{"runAsUser":1234}`},
	{name: "PodSpec", shape: []string{"containers", "dnsPolicy", "hostNetwork", "restartPolicy"}, example: `{"containers":[` + exampleContainer + `]}`, alsoTry: []string{"tolerations"}},
	{name: "Probe", shape: []string{"httpGet", "periodSeconds", "tcpSocket"}, example: `{"exec":{"command":["true"]},"periodSeconds":7}`},
	{name: "ResourceRequirements", shape: []string{"limits", "requests"}, example: `{"limits":{"cpu":"200m","memory":"1Gi"},"requests":{"cpu":"200m","memory":"1Gi"}}`},
	{name: "SecurityContext", shape: []string{"capabilities", "privileged", "runAsUser"}, example: `{"runAsUser":1234}`},
	{name: "ServiceSpec", shape: []string{"clusterIP", "ports", "sessionAffinity"}, example: `{"sessionAffinity":"ClientIP"}`},
	{name: "Toleration", shape: []string{"effect", "key", "tolerationSeconds"}, example: `{"key":"` + addedKey + `","operator":"Exists"}`},
	{name: "TopologySpreadConstraint", shape: []string{"maxSkew", "topologyKey", "whenUnsatisfiable"},
		example: `{"maxSkew":1,"topologyKey":"kubernetes.io/hostname","whenUnsatisfiable":"ScheduleAnyway","labelSelector":` + exampleSelector + `}`},
	{name: "Volume", shape: []string{"emptyDir", "hostPath", "name"}, example: `{"name":"` + OtherText + `","emptyDir":{}}`},
	{name: "VolumeMount", shape: []string{"mountPath", "name", "subPathExpr"}},
}

// typeOf returns the type that a schema has the shape of, or nil.
func typeOf(s *schema) *embeddedType {
	for i, t := range embeddedTypes {
		if !slices.ContainsFunc(t.shape, func(key string) bool { _, has := s.Properties[key]; return !has }) {
			return &embeddedTypes[i]
		}
	}
	return nil
}
