//go:build !unix

package spool

func adviseRandom([]byte) {}

func adviseNormal([]byte) {}
