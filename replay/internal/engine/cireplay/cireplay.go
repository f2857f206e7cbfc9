// Package cireplay is the engine that hands a replay file to HotSpot's own replay, -XX:+ReplayCompiles.
package cireplay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/casefile/links"
	"github.com/replay/replay/replay/internal/engine"
)

const replayFile = "replay.log"

// Engine is HotSpot's own replay.
type Engine struct{}

// Name implements [engine.Engine].
func (Engine) Name() string { return "hotspot" }

// Supports implements [engine.Engine].
func (Engine) Supports(java *engine.Java, _ *casefile.Case) error {
	if java.Has("-XX:+ReplayCompiles") {
		return nil
	}
	return fmt.Errorf("%s (%s) cannot replay: before JDK 20, only a debug build of HotSpot can.\n"+
		"Build one from the source of the JDK that crashed:\n"+
		"    bash configure --with-debug-level=fastdebug && make images\n"+
		"and name it with --java-home build/*-fastdebug/images/jdk", java.Path, cmp.Or(java.Version, "version unknown"))
}

// Prepare implements [engine.Engine].
func (Engine) Prepare(trial engine.Trial) (*engine.Setup, error) {
	classes := casefile.Classes{}
	maps.Copy(classes, trial.Case.Classes)
	withHandles := len(trial.Case.Handles) > 0 && trial.User.ClassPath == nil // the user's classes would hide them
	if withHandles {
		maps.Copy(classes, trial.Case.Handles)
	}
	delete(classes, links.RehearsalClass) // never the case's own

	text, notes, err := vet(trial, classes, withHandles)
	if err != nil {
		return nil, err
	}
	options := []string{"-XX:+ReplayCompiles", "-XX:ReplayDataFile=" + replayFile}
	text, linked := links.Activate(text)
	if linked {
		options = append(options, links.IgnoreErrors)
	}
	text, rehearsal := links.Rehearse(text)
	if rehearsal != nil {
		classes[links.RehearsalClass] = rehearsal
	}
	jar, err := classes.Jar()
	if err != nil {
		return nil, err
	}
	output := reader{
		text:          text,
		tagsMayDiffer: slices.Contains(trial.Case.Options, links.IgnoreErrors),
		passesErrors:  slices.Contains(trial.User.Options, links.IgnoreErrors),
	}
	return &engine.Setup{
		Files:     map[string][]byte{replayFile: text, casefile.ClassesFile: jar},
		Options:   append(options, trial.Case.Options...),
		ClassPath: []string{casefile.ClassesFile},
		Notes:     notes,
		Read:      output.read,
	}, nil
}
