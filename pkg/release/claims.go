package release

import "strings"

// The annotations and labels that name a release.
const (
	Annotation     = "berth.dev/release"
	HelmAnnotation = "meta.helm.sh/release-name"
	ArgoAnnotation = "argocd.argoproj.io/tracking-id"
	InstanceLabel  = "app.kubernetes.io/instance"
	Helm2Label     = "release"
	HeritageLabel  = "heritage"
)

// Source is how an object names its release.
type Source uint8

// The sources, strongest first.
const (
	Unowned        Source = iota
	FromAnnotation        // berth.dev/release
	FromHelm              // meta.helm.sh/release-name
	FromArgoCD            // argocd.argoproj.io/tracking-id
	FromLabels            // app.kubernetes.io/instance, or release beside heritage
	FromOwnLabel          // berth's label in the pod template or the selector
)

// Claims is what an object says about its release. Absent values are empty.
type Claims struct {
	// The object itself. Operators copy annotations onto what they make, so a
	// tracking id counts only for the object that it names.
	Group, Kind, Namespace, Name string

	// The values of the annotations and labels above.
	Annotation, Helm, TrackingID string
	Instance, Helm2, Heritage    string

	// OwnLabel is the value of berth's label in the pod template or selector.
	OwnLabel string
}

// Release returns the release that the strongest claim names.
func (c Claims) Release() (Release, Source) {
	labelled := c.Instance
	if labelled == "" && c.Heritage != "" {
		labelled = c.Helm2
	}
	for source, name := range [...]string{
		FromAnnotation: c.Annotation,
		FromHelm:       c.Helm,
		FromArgoCD:     c.application(),
		FromLabels:     labelled,
		FromOwnLabel:   c.OwnLabel,
	} {
		if r := Named(name); r.Known() {
			return r, Source(source)
		}
	}
	return Release{}, Unowned
}

// application reads a tracking id, <app>:<group>/<Kind>:<namespace>/<name>.
func (c Claims) application() string {
	app, object, ok := strings.Cut(c.TrackingID, ":")
	if !ok || object != c.Group+"/"+c.Kind+":"+c.Namespace+"/"+c.Name {
		return ""
	}
	return app
}
