// Package report prints profiles, verdicts and findings about replay files, as
// text and as HTML. It knows nothing of cores.
package report
