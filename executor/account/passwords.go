package account

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/wire"
)

const (
	defaultPlugin = wire.PluginSHA2
	day           = 24 * time.Hour
)

var (
	errBadHash      = sqlerr.Define(1827, "HY000", "The password hash doesn't have the expected format.")
	errUsedPassword = sqlerr.Define(3638, "HY000",
		"Cannot use these credentials for '%s@%s' because they contradict the password history policy")
	errRetainsEmpty = sqlerr.Define(3878, "HY000", "Empty password can not be retained as second password for user %s.")
	errRetainsOther = sqlerr.Define(3894, "HY000",
		"Current password can not be retained for user %s because authentication plugin is being changed.")
	errRetainsAlone = sqlerr.Define(3895, "HY000",
		"Current password can not be retained for user %s because new password is empty.")
)

// A Password is all but the hash of an account's password.
type Password struct {
	// Changed is zero in an account of format 1 that no statement has touched since.
	Changed time.Time
	// Expired is set by PASSWORD EXPIRE, whatever the lifetime.
	Expired bool `json:",omitempty"`
	// OldHash is that of a second password, which RETAIN CURRENT PASSWORD has kept.
	OldHash []byte `json:",omitempty"`
	// Used lists the passwords that may not come back, the newest first.
	Used []UsedPassword `json:",omitempty"`

	// These are nil while they follow a global variable. Lifetime is in days.
	Lifetime       *int `json:",omitempty"`
	History        *int `json:",omitempty"`
	ReuseDays      *int `json:",omitempty"`
	RequireCurrent *int `json:",omitempty"`
}

// A UsedPassword is an entry of an account's history.
type UsedPassword struct {
	Hash []byte
	Set  time.Time
}

// A GeneratedPassword is shown once, by the statement that made it.
type GeneratedPassword struct {
	Name
	Password string
}

// policy returns an account's own setting, or else the global variable's.
func (r *Registry) policy(own *int, variable string) int {
	if own != nil {
		return *own
	}
	return int(min(r.globals.Named(variable).Uint(), 1<<16-1))
}

// IsExpired reports whether the account must change its password before it does anything else.
func (r *Registry) IsExpired(a *Account, now time.Time) bool {
	p := &a.Password
	days := r.policy(p.Lifetime, "default_password_lifetime")
	return p.Expired || days > 0 && a.User != "" && !p.Changed.IsZero() && now.Sub(p.Changed) > time.Duration(days)*day
}

func (a *Account) setPassword(password string) error {
	hash, err := wire.HashPassword(a.Plugin, password)
	a.Hash = []byte(hash)
	return err
}

// identify gives an account a new password, and perhaps a new plugin.
func (e Editor) identify(a *Account, spec *parse.UserSpec) error {
	before, password := *a, spec.Password
	if spec.Random {
		password = new(randomPassword(e.Accounts.policy(nil, "generated_random_password_length")))
		e.Generated = append(e.Generated, GeneratedPassword{a.Name, *password})
	}
	a.Plugin = strings.ToLower(cmp.Or(spec.Plugin, a.Plugin))
	switch {
	case a.Plugin != wire.PluginSHA2 && a.Plugin != wire.PluginNative:
		return sqlerr.UnknownPlugin.New(spec.Plugin)
	case spec.Hash == nil:
		if err := a.setPassword(*cmp.Or(password, new(""))); err != nil {
			return err
		}
	case *spec.Hash != "" && !wire.ValidHash(a.Plugin, *spec.Hash):
		return errBadHash.New()
	default:
		a.Hash = []byte(*spec.Hash)
	}
	a.Password.Changed, a.Password.Expired = time.Now(), false
	if err := a.keepSecondPassword(&before, spec.Retain); err != nil {
		return err
	}
	return e.Accounts.addToHistory(a, password)
}

func (a *Account) keepSecondPassword(before *Account, retain bool) error {
	switch {
	case retain && len(before.Hash) == 0:
		return errRetainsEmpty.New(a.Name)
	case retain && a.Plugin != before.Plugin:
		return errRetainsOther.New(a.Name)
	case retain && len(a.Hash) == 0:
		return errRetainsAlone.New(a.Name)
	case retain:
		a.Password.OldHash = before.Hash
	case a.Plugin != before.Plugin || len(a.Hash) == 0:
		a.Password.OldHash = nil
	}
	return nil
}

// addToHistory refuses a new password that was used too recently. It is nil if only its hash is known.
func (r *Registry) addToHistory(a *Account, password *string) error {
	if len(a.Hash) == 0 {
		return nil
	}
	p := &a.Password
	count, days := r.policy(p.History, "password_history"), r.policy(p.ReuseDays, "password_reuse_interval")
	barred := func(used []UsedPassword) []UsedPassword {
		end := min(count, len(used))
		for end < len(used) && p.Changed.Sub(used[end].Set) < time.Duration(days)*day {
			end++
		}
		return used[:end]
	}
	for _, used := range barred(p.Used) {
		if bytes.Equal(used.Hash, a.Hash) || password != nil && wire.MatchesPassword(string(used.Hash), *password) {
			return errUsedPassword.New(a.User, a.Host)
		}
	}
	p.Used = barred(slices.Concat([]UsedPassword{{a.Hash, p.Changed}}, p.Used))
	return nil
}

func randomPassword(length int) string {
	// A power of two of them, so that each is as likely. None needs an escape in SQL.
	const characters = "abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789,.-+_!*"
	password := make([]byte, length)
	_, _ = rand.Read(password) // which never fails
	for i, b := range password {
		password[i] = characters[int(b)%len(characters)]
	}
	return string(password)
}
