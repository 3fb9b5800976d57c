package object

import (
	"errors"
	"strconv"
	"strings"
	"unique"
	"unsafe"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/wait"
)

// Parse reads an object from raw, which must be well-formed JSON. It skips
// what berth has no use for, and so is many times cheaper than decoding.
// An error names the field at fault.
//
// raw is not copied, and must not change while the Document, or text that its
// JSON method returned, is in use. The Object may outlive both.
func Parse(kind *Kind, raw []byte, labelKey string) (*Document, error) {
	text := unsafe.String(unsafe.SliceData(raw), len(raw))
	d := &Document{Object: &Object{Ref: Ref{Kind: kind}}, Raw: raw, root: gjson.Parse(text)}
	if !d.root.IsObject() {
		return nil, errors.New("the object is not a JSON object")
	}
	var apiVersion string
	for key, value := range d.root.ForEach {
		switch key.Str {
		case "apiVersion":
			apiVersion = value.Str
		case "metadata":
			d.metadata = value
		case "spec":
			d.spec = value
		case "status":
			d.status = value
		}
	}
	var r reader
	r.object(d.spec, "spec")
	claims, ownedByWorkload := d.readMetadata(&r)
	d.readPods(&r)
	d.readSelector(&r, apiVersion)
	if r.err != nil {
		return nil, r.err
	}
	d.readState(ownedByWorkload)
	d.readPorts()
	d.readTerms()
	d.identify(claims, labelKey)
	if d.Kind.Narrowable() {
		d.SelectorHasSecondManager = d.selectorHasSecondManager()
	}
	if d.Kind == Service && d.Added.Has(Narrow) {
		d.HasNarrowedLabel = d.Labels().Has(Label{NarrowedLabel, d.AddedValue})
	}
	return d, nil
}

func (d *Document) readMetadata(r *reader) (claims release.Claims, ownedByWorkload bool) {
	for key, value := range r.object(d.metadata, "metadata").ForEach {
		switch key.Str {
		case "name":
			d.Name = strings.Clone(value.Str)
		case "generateName":
			claims.GenerateName = value.Str
		case "namespace":
			d.Namespace = strings.Clone(value.Str)
		case "uid":
			d.UID = strings.Clone(value.Str)
		case "resourceVersion":
			d.ResourceVersion, _ = strconv.ParseUint(value.Str, 10, 64)
		case "deletionTimestamp":
			d.Deleting = value.Str != ""
		case "labels":
			d.readLabels(r.labels(value, "metadata.labels"), &claims)
		case "annotations":
			d.readAnnotations(r.object(value, "metadata.annotations"), &claims)
		case "ownerReferences":
			ownedByWorkload = d.readOwner(value)
		case "managedFields":
			d.managedFields = value
		}
	}
	if d.ListedPlaces != 0 && !d.Controlled() {
		d.Owner = nil // berth must go on keeping a label that it has added.
	}
	if claims.HelmNamespace != "" && !d.Restored { // A restore into another namespace leaves the old one in the annotation.
		d.helmNamespace = unique.Make(claims.HelmNamespace)
	}
	d.ManagedByTerraform = d.Owner == nil && d.managedByTerraform()
	claims.Group, claims.Kind, claims.Namespace, claims.Name = d.Kind.Group, d.Kind.Name, d.Namespace, d.Name
	if d.Name == "" {
		d.Name = strings.Clone(claims.GenerateName)
	}
	return claims, ownedByWorkload
}

func (d *Document) readLabels(labels Labels, claims *release.Claims) {
	claims.Instance, _ = labels.Get(release.InstanceLabel)
	claims.Helm2, _ = labels.Get(release.Helm2Label)
	claims.Heritage, _ = labels.Get(release.HeritageLabel)
	claims.ManagedBy, _ = labels.Get(release.ManagedByLabel)
	claims.Flux, _ = labels.Get(release.FluxLabel)
	claims.ApplySet, _ = labels.Get(release.ApplySetLabel)
	_, claims.Restored = labels.Get(restoreLabel)
	d.Restored = claims.Restored
	if d.Kind == Pod {
		d.PodLabels = labels
	}
}

func (d *Document) readAnnotations(annotations gjson.Result, claims *release.Claims) {
	for key, value := range annotations.ForEach {
		switch key.Str {
		case release.Annotation:
			claims.Annotation = value.String()
		case release.HelmAnnotation:
			claims.Helm = value.String()
		case release.HelmNamespaceAnnotation:
			claims.HelmNamespace = value.Str
		case release.ArgoAnnotation:
			claims.TrackingID = value.Str
		case AddedAnnotation:
			d.ListedPlaces = ParsePlaces(value.Str)
		case ShareWithAnnotation:
			d.ShareWith = strings.Clone(strings.TrimSpace(value.String()))
			d.shares = readShares(d.SharedWith())
		case WaiveAnnotation:
			d.Waive = strings.Clone(value.String())
		case PutBackAnnotation:
			d.LabelWasPutBack = true
		case wait.ForAnnotation:
			d.WaitFor = strings.Clone(value.String())
		case HelmHookAnnotation:
			d.Hook = Hook(strings.Clone(value.Str))
		case argoHookAnnotation:
			if d.Hook == "" {
				d.Hook = Hook(strings.Clone(value.Str))
			}
		}
	}
}

// readOwner takes the controller, or else the first owner. It reports whether the controller is a workload that berth knows.
func (d *Document) readOwner(references gjson.Result) (byWorkload bool) {
	for _, ref := range references.ForEach {
		if controller := ref.Get("controller").Bool(); controller || d.Owner == nil {
			field := func(name string) string { return strings.Clone(ref.Get(name).Str) }
			d.Owner = &Owner{Kind: field("kind"), Name: field("name"), UID: field("uid"), Controller: controller}
		}
		if d.Owner.Controller {
			kind := LookupVersioned(ref.Get("apiVersion").Str, d.Owner.Kind)
			return kind != nil && kind.Template != ""
		}
	}
	return false
}

func (d *Document) readPods(r *reader) {
	if !d.Kind.HasPods() {
		return
	}
	if d.Kind == Pod {
		d.HasPods = true
		return
	}
	d.template = r.object(d.Field(d.Kind.Template), d.Kind.Template)
	d.HasPods = d.template.IsObject()
	metadata := r.object(d.template.Get("metadata"), d.Kind.PodPath("metadata"))
	d.PodLabels = r.labels(metadata.Get("labels"), d.Kind.PodPath("metadata.labels"))
	const waitFor = `annotations.berth\.dev/wait-for`
	nearest := metadata.Get(waitFor).String()
	if strings.TrimSpace(nearest) == "" && d.Kind == CronJob {
		nearest = d.spec.Get("jobTemplate.metadata." + waitFor).String()
	}
	if strings.TrimSpace(nearest) != "" {
		d.WaitFor = strings.Clone(nearest)
	}
}

func (d *Document) readSelector(r *reader, apiVersion string) {
	if d.Kind.Selector == "" {
		return
	}
	if d.Kind == Job && !d.spec.Get("manualSelector").Bool() {
		return // The API server makes up a selector that matches this Job's pods alone.
	}
	raw := r.object(d.Field(d.Kind.Selector), d.Kind.Selector)
	selector := r.selector(raw, d.Kind)
	// An empty selector selects nothing, except in a budget of policy/v1.
	selectsEveryPod := d.Kind.Role == RoleBudget && raw.IsObject() && apiVersion != "policy/v1beta1"
	defaultsToTemplate := d.Kind.Role == RoleWorkload && !raw.IsObject() && len(d.PodLabels) > 0
	switch {
	case !selector.Empty(), selectsEveryPod:
		d.Selector = &selector
	case defaultsToTemplate:
		d.Selector, d.ImpliedSelector = &Selector{Labels: d.PodLabels}, true
	}
}

func (d *Document) readState(ownedByWorkload bool) {
	isTrue := func(condition string) bool {
		holds, _ := d.Condition(condition)
		return holds
	}
	switch d.Kind {
	case Pod:
		phase := d.Phase()
		d.Inactive = phase == corev1.PodSucceeded || phase == corev1.PodFailed
		d.Ready = isTrue("Ready")
		d.Terminating = d.Deleting && !d.Inactive
	case Job:
		d.Inactive = isTrue("Complete") || isTrue("Failed")
	case ReplicaSet:
		// The hash shows that a ReplicaSet is a Deployment's revision even after it is orphaned.
		_, hasHash := d.PodLabels.Get(DeploymentHash)
		isRevision := hasHash || ownedByWorkload
		d.Inactive = isRevision && d.spec.Get("replicas").Raw == "0"
		d.SpentRevision = d.Inactive && ownedByWorkload && d.status.Get("replicas").Raw == "0"
	case Service:
		d.Inactive = d.spec.Get("type").Str == string(corev1.ServiceTypeExternalName)
		d.PublishesNotReady = d.spec.Get("publishNotReadyAddresses").Bool()
	}
	if d.Deleting {
		d.Inactive = true
	}
	if d.Kind.Role != RoleWorkload {
		return
	}
	if ownedByWorkload {
		d.Selector = nil
		return
	}
	progress := d.Progress()
	d.RollingOut, d.ScaledToZero = progress.RollingOut(), progress.ScaledToZero
}

// readPorts leaves out objects that have an owner, which are most of a cluster.
func (d *Document) readPorts() {
	switch {
	case d.Owner != nil:
	case d.Kind == Service:
		d.Ports, d.PortNames = targetPorts(d.spec)
		if d.Headless = d.spec.Get("clusterIP").Str == "None"; d.Headless { // It forwards nothing.
			d.Ports = ""
		}
	case d.Kind == Pod:
		d.Ports, d.PortNames = podPorts(d.root)
	case d.HasPods:
		d.Ports, d.PortNames = podPorts(d.template)
	}
}

// readAdded finds the places that AddedAnnotation lists and that do have berth's label.
// It returns the label's value in the pod template or else in the selector, whoever put it there.
func (d *Document) readAdded(labelKey string) (value string) {
	if d.Selector != nil && !d.ImpliedSelector {
		if inSelector, ok := d.Selector.Labels.Get(labelKey); ok {
			value, d.Added = inSelector, d.ListedPlaces&d.Kind.selectorPlace()
		}
		if d.Added != 0 {
			d.AddedValue = value
		}
		d.LostItsLabel = d.Kind.Narrowable() && d.ListedPlaces.Has(Narrow) && d.Added == 0
	}
	if inTemplate, ok := d.PodLabels.Get(labelKey); ok {
		value = inTemplate
		if d.ListedPlaces.Has(Stamp) {
			d.Added, d.AddedValue = d.Added|Stamp, value
		}
	}
	return value
}

// identify works out which release the object claims.
func (d *Document) identify(claims release.Claims, labelKey string) {
	// berth's label declares a release only if the author wrote it.
	if value := d.readAdded(labelKey); d.Owner == nil && d.Added == 0 {
		claims.OwnLabel = value
	}
	id := claims.Identify()
	// An object that has lost every other claim stays with the release that berth labelled it for.
	if !id.Known() && d.Owner == nil && d.AddedValue != "" {
		id = release.Identity{Release: release.Named(d.AddedValue), Source: release.FromOwnLabel}
	}
	// The strings are cloned so that the Object does not keep the JSON alive.
	d.Source, d.Guessed = id.Source, id.Guessed
	d.Claimed.Value = strings.Clone(id.Value)
	d.Claimed.Name = d.Claimed.Value
	if id.Name != id.Value {
		d.Claimed.Name = strings.Clone(id.Name)
	}
	if id.Also.Value != id.Value {
		d.SecondRelease = strings.Clone(id.Also.Value)
	}
}
