//go:build !unix

package core

func adviseRandom([]byte) {}

func adviseNormal([]byte) {}
