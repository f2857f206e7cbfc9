//go:build !linux

package spool

func addressSpaceIsLimited() bool { return false }
