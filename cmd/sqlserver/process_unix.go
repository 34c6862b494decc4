//go:build unix

package main

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// becomeUser gives up root's rights for those of an account, named or numbered. Others stay who they are.
func becomeUser(name string) error {
	if name == "" || os.Geteuid() != 0 {
		return nil
	}
	account, err := user.Lookup(name)
	if _, notNumber := strconv.Atoi(name); err != nil && notNumber == nil {
		account, err = user.LookupId(name)
	}
	if err != nil {
		return err
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil || uid == 0 {
		return err
	}
	groups := []int{gid}
	more, _ := account.GroupIds() // the account can do without them
	for _, id := range more {
		if group, err := strconv.Atoi(id); err == nil {
			groups = append(groups, group)
		}
	}
	return errors.Join(syscall.Setgroups(groups), syscall.Setgid(gid), syscall.Setuid(uid))
}

// isMountPoint reports whether dir is on another file system than its parent.
func isMountPoint(dir string) bool {
	var inside, outside syscall.Stat_t
	return syscall.Stat(dir, &inside) == nil && syscall.Stat(filepath.Dir(dir), &outside) == nil &&
		inside.Dev != outside.Dev
}
