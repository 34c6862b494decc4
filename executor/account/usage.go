package account

import (
	"strconv"
	"sync"
	"time"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errOverLimit = sqlerr.Define(1226, "42000", "User '%s' has exceeded the '%s' resource (current value: %d)")
	errTooMany   = sqlerr.Define(1203, "42000", "User %s already has more than 'max_user_connections' active connections")
	errBlocked   = sqlerr.Define(3955, "HY000", "Access denied for user %s. Account is blocked for %s day(s) "+
		"(%s day(s) remaining) due to %d consecutive failed logins.")
)

// A Resource is something that an account may use only so often in an hour.
type Resource int

// The resources.
const (
	Queries Resource = iota
	Updates
	Connections
)

// Usage counts what the accounts that have limits do on this server. It is safe for concurrent use.
type Usage struct {
	mu       sync.Mutex
	hours    map[Name]*hour
	failures map[Name]*failures
}

// An hour begins at an account's first use of a resource, and again if its limits change.
type hour struct {
	account string
	limits  Limits
	start   time.Time
	used    [Connections + 1]int
}

// failures are an account's failed logins in a row, under one setting of its Lockout.
type failures struct {
	since, blocked time.Time
	count          int
}

// Spend counts one use of a resource, or fails if the account has had all that it may.
func (u *Usage) Spend(a *Account, resource Resource, now time.Time) error {
	limit := [...]int{a.Limits.Queries, a.Limits.Updates, a.Limits.Connections}[resource]
	if limit == 0 {
		return nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	h := u.hours[a.Name]
	if h == nil || h.account != a.ID || h.limits != a.Limits || now.Sub(h.start) >= time.Hour {
		if u.hours == nil {
			u.hours = map[Name]*hour{}
		}
		h = &hour{account: a.ID, limits: a.Limits, start: now}
		u.hours[a.Name] = h
	}
	if h.used[resource] >= limit {
		return errOverLimit.New(a.User, [...]string{"max_questions", "max_updates", "max_connections_per_hour"}[resource],
			limit)
	}
	h.used[resource]++
	return nil
}

// ResetHours is FLUSH USER_RESOURCES.
func (u *Usage) ResetHours() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.hours = nil
}

// ResetFailures unblocks every account.
func (u *Usage) ResetFailures() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.failures = nil
}

// NoteLogin records whether a client knew the account's password. It fails while the account is blocked.
func (u *Usage) NoteLogin(a *Account, passed bool, now time.Time) error {
	rule := a.Lockout
	if rule.Failures == 0 || rule.Days == 0 {
		return nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	f := u.failures[a.Name]
	if f == nil || !f.since.Equal(rule.Since) ||
		f.count >= rule.Failures && rule.Days != parse.Unbounded && int(now.Sub(f.blocked)/day) >= rule.Days {
		if u.failures == nil {
			u.failures = map[Name]*failures{}
		}
		f = &failures{since: rule.Since}
		u.failures[a.Name] = f
	}
	switch {
	case f.count >= rule.Failures:
	case passed:
		f.count = 0
	default:
		f.count, f.blocked = f.count+1, now
	}
	switch {
	case f.count < rule.Failures:
		return nil
	case rule.Days == parse.Unbounded:
		return errBlocked.New(a.Name, "unlimited", "unlimited", rule.Failures)
	}
	left := rule.Days - int(now.Sub(f.blocked)/day)
	return errBlocked.New(a.Name, strconv.Itoa(rule.Days), strconv.Itoa(left), rule.Failures)
}

// AdmitSession fails if the account has as many sessions as it may. count is called only if there is a limit.
func (r *Registry) AdmitSession(a *Account, count func() int) error {
	own, general := a.Limits.Sessions, r.globals.Named("max_user_connections").Uint()
	switch {
	case own > 0 && count() >= own:
		return errOverLimit.New(a.User, "max_user_connections", own)
	case own == 0 && general > 0 && uint64(count()) >= general:
		return errTooMany.New(a.User)
	}
	return nil
}
