//go:build !linux

package core

func addressSpaceIsLimited() bool { return false }
