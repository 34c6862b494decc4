//go:build !unix

package main

import "errors"

func becomeUser(name string) error {
	if name != "" {
		return errors.ErrUnsupported
	}
	return nil
}

func isMountPoint(string) bool { return false }
