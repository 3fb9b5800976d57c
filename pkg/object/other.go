package object

import (
	"slices"
	"strings"
)

// ParseOther reads an object of a kind that has no row in the table of kinds, for the rules about references and names.
// It never fails: of an object with an unusual shape, the Document has what could be read.
func ParseOther(id ID, raw []byte, labelKey string) *Document {
	kind := &Kind{Group: id.Group, Name: id.Kind}
	d, err := Parse(kind, raw, labelKey)
	if err != nil {
		d = &Document{Object: &Object{}, Raw: raw}
	}
	d.Ref = Ref{Kind: kind, Namespace: id.Namespace, Name: id.Name}
	return d
}

// ID names an object of any kind. Unlike a Ref, it can be compared without a row in the table of kinds.
type ID struct{ Group, Kind, Namespace, Name string }

// ID returns the object's ID, which has no namespace if the kind has none.
func (r Ref) ID() ID {
	return ID{Group: r.Kind.Group, Kind: r.Kind.Name, Namespace: r.Namespace, Name: r.Name}.scoped()
}

func (id ID) scoped() ID {
	if IsClusterScoped(id.Kind) {
		id.Namespace = ""
	}
	return id
}

// String returns the kind and the quoted name, as messages give them.
func (id ID) String() string { return Ref{Kind: &Kind{Name: id.Kind}, Name: id.Name}.String() }

var clusterScopedKinds = []string{
	"APIService", "CSIDriver", "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition", "DeviceClass", "FlowSchema",
	"IngressClass", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace",
	"PersistentVolume", "PodSecurityPolicy", "PriorityClass", "PriorityLevelConfiguration", "RuntimeClass", "StorageClass",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttributesClass",

	// These are common custom resources. A manifest does not tell the scope of any other.
	"ClusterExternalSecret", "ClusterIssuer", "ClusterPolicy", "ClusterSecretStore", "GatewayClass", "VolumeSnapshotClass",
}

// IsClusterScoped reports whether a kind is known to have no namespace.
func IsClusterScoped(kind string) bool { return slices.Contains(clusterScopedKinds, kind) }

// HasFixedName reports whether the name of an object of this kind is given by the API or the driver that it stands for.
func HasFixedName(kind string) bool {
	return kind == "CustomResourceDefinition" || kind == "APIService" || kind == "CSIDriver"
}

// IsCustom reports whether the kind's group is that of a custom resource, apart from those that Kubernetes defines.
func (k *Kind) IsCustom() bool {
	return strings.Contains(k.Group, ".") && !strings.HasSuffix(k.Group, ".k8s.io")
}

// WithArticle returns the name of a kind with "a" or "an" before it.
func WithArticle(kind string) string {
	startsWithVowel := strings.IndexAny(kind, "AEIO") == 0
	if startsWithVowel || strings.HasPrefix(kind, "HTTP") {
		return "an " + kind
	}
	return "a " + kind
}
