package gitops

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/internal/render"
	"github.com/berth-project/berth/pkg/object"
)

// Two sorts of value need care. An unknown value is encrypted, or is not in the repository: berth renders with a
// placeholder, and gives no verdict if that reaches a field which the rules read. A secret value is known: berth
// renders with it, and hides in the output what it has reached. A template may change either sort beyond
// recognition, so berth renders once more with another text in its place, and sees which fields differ.

const encryptedPattern = `ENC\[[A-Z0-9_]+,[^\]]*\]`

var (
	// encrypted matches a value of SOPS.
	encrypted = regexp.MustCompile(encryptedPattern)
	unknown   = regexp.MustCompile(`(?i:berthunknown[0-9a-f]{8})|<no value>|` + encryptedPattern)
)

// otherText is the text of the second rendering. It shares neither its start nor its length with a placeholder.
const otherText = "q7"

// unknownValue returns a placeholder that is valid in a name, a label and a URL. Equal keys stand for the same value.
func unknownValue(key ...string) string {
	return fmt.Sprintf("berthunknown%.4x", sha256.Sum256(fmt.Appendf(nil, "%q", key)))
}

func isUnknown(text string) bool { return unknown.MatchString(text) }

func errUnknownReaches(f field) error {
	return fmt.Errorf("a value that is encrypted, or is not in the repository, decides %.100s of %s", f.path, object.WithArticle(f.kind))
}

// unknownIn returns an error if a visible field of the object has a placeholder.
func unknownIn(o *manifest.Object) error {
	if !unknown.Match(o.JSON) {
		return nil
	}
	for _, f := range visibleFields(o) {
		if isUnknown(f.text) {
			return errUnknownReaches(f)
		}
	}
	return nil
}

// unknownDecides returns an error if two renderings with other texts for the unknown values differ in what counts for a verdict.
func unknownDecides(first, second []*manifest.Object) error {
	isIrrelevant := func(o *manifest.Object) bool { return !isJudged(o) && followerOf(o) == nil }
	first = slices.DeleteFunc(slices.Clone(first), isIrrelevant)
	second = slices.DeleteFunc(slices.Clone(second), isIrrelevant)
	differing := append(fieldsOnlyIn(first, second), fieldsOnlyIn(second, first)...)
	if len(differing) > 0 {
		return errUnknownReaches(differing[0])
	}
	return nil
}

// hideDifference adds to the Secrets each visible text that the objects rendered with secret values have, and those rendered without them lack.
func (f *follower) hideDifference(with, without []*manifest.Object) {
	public := map[string]bool{}
	for _, o := range without {
		for _, visible := range visibleFields(o) {
			public[visible.text] = true
		}
	}
	for _, differing := range fieldsOnlyIn(with, without) {
		if !public[differing.text] {
			f.Secrets.Add(differing.text)
		}
	}
}

// hideCopiedSecrets hides the values of a build's Secrets, if the build may have copied one into a name or a label.
func (r *Reader) hideCopiedSecrets(build render.Build) {
	if !build.CopiesData || build.File == nil {
		return
	}
	for _, o := range slices.Concat(build.Inputs, build.File.Objects) {
		if o.Kind != "Secret" {
			continue
		}
		fields := peek[dataFields](o.JSON)
		for _, value := range fields.Data {
			r.Secrets.Add(string(value))
		}
		for _, value := range fields.StringData {
			r.Secrets.Add(string(value))
		}
	}
}
