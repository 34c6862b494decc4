package account

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errExpiresAnonymous = sqlerr.Define(3016, "HY000", "The password for anonymous user cannot be expired.")
	errBadAttributes    = sqlerr.Define(3982, "HY000", "The user attribute must be a valid JSON object")
)

// A Transport is what an account asks of a connection beyond TLS. An empty string asks nothing.
type Transport struct {
	Certificate bool   `json:",omitempty"`
	Subject     string `json:",omitempty"`
	Issuer      string `json:",omitempty"`
	Cipher      string `json:",omitempty"`
}

// IsSpecified reports whether it is more than REQUIRE X509.
func (t Transport) IsSpecified() bool { return t != Transport{Certificate: t.Certificate} }

// Limits bound what an account does in an hour, and its sessions at one time. Zero is no limit.
type Limits struct{ Queries, Updates, Connections, Sessions int }

// A Lockout blocks an account for some days, or for parse.Unbounded, after failed logins in a row.
type Lockout struct {
	Failures, Days int
	// Since is when the count last began anew.
	Since time.Time
}

func assign[T any](setting, given *T) {
	if given != nil {
		*setting = *given
	}
}

// assignPolicy is assign for a setting that is nil while it follows a global variable.
func assignPolicy(setting **int, given *int) {
	if given != nil && *given == parse.ByDefault {
		*setting = nil
	} else if given != nil {
		*setting = given
	}
}

// configure applies the clauses of CREATE or ALTER USER. The new password is judged by the new rules.
func (e Editor) configure(a *Account, spec *parse.UserSpec, o *parse.AccountOptions) error {
	if r := o.Require; r != nil {
		a.RequireTLS, a.Transport = r.TLS, Transport{r.Certificate, r.Subject, r.Issuer, r.Cipher}
	}
	assign(&a.Limits.Queries, o.Queries)
	assign(&a.Limits.Updates, o.Updates)
	assign(&a.Limits.Connections, o.Connections)
	assign(&a.Limits.Sessions, o.Sessions)
	assignPolicy(&a.Password.Lifetime, o.Lifetime)
	assignPolicy(&a.Password.History, o.History)
	assignPolicy(&a.Password.ReuseDays, o.ReuseDays)
	assignPolicy(&a.Password.RequireCurrent, o.RequireCurrent)
	assign(&a.Locked, o.Locked)
	assign(&a.Lockout.Failures, o.FailedLogins)
	assign(&a.Lockout.Days, o.LockDays)
	if a.Lockout.Failures == 0 && a.Lockout.Days == 0 {
		a.Lockout = Lockout{}
	} else if o.FailedLogins != nil || o.LockDays != nil || o.Locked != nil && !*o.Locked {
		a.Lockout.Since = time.Now()
	}
	if spec.DiscardOld {
		a.Password.OldHash = nil
	}
	if spec.Identifies() {
		if err := e.identify(a, spec); err != nil {
			return err
		}
	}
	if o.Expire && a.User == "" {
		return errExpiresAnonymous.New()
	}
	a.Password.Expired = a.Password.Expired || o.Expire
	return a.addAttributes(o)
}

// addAttributes merges a COMMENT or an ATTRIBUTE into those that the account has, as JSON_MERGE_PATCH does.
func (a *Account) addAttributes(o *parse.AccountOptions) error {
	var patch []byte
	switch {
	case o.Comment != nil:
		patch, _ = json.Marshal(map[string]string{"comment": *o.Comment}) // strings always marshal
	case o.Attributes != nil:
		patch = []byte(*o.Attributes)
	default:
		return nil
	}
	// Our own parser has the limit on depth, and MySQL's order of keys.
	if _, err := value.ParseJSON(string(patch)); err != nil || membersOf(patch) == nil {
		return errBadAttributes.New()
	}
	merged, err := value.ParseJSON(string(mergePatch([]byte(a.Attributes), patch)))
	a.Attributes = merged.String()
	return err
}

// membersOf returns nil for a document that is no object.
func membersOf(document []byte) (members map[string]json.RawMessage) {
	if json.Unmarshal(document, &members) != nil {
		return nil
	}
	return members
}

func mergePatch(target, patch []byte) []byte {
	changes, members := membersOf(patch), membersOf(target)
	if changes == nil {
		return patch
	}
	if members == nil {
		members = map[string]json.RawMessage{}
	}
	for key, change := range changes {
		if string(change) == "null" {
			delete(members, key)
		} else {
			members[key] = mergePatch(members[key], change)
		}
	}
	merged, _ := json.Marshal(members) // each member is valid JSON
	return merged
}

// AllAttributes is the column User_attributes of mysql.user.
func (a *Account) AllAttributes() value.Value {
	all := map[string]any{}
	if a.Attributes != "" {
		all["metadata"] = json.RawMessage(a.Attributes)
	}
	if l := a.Lockout; l.Failures != 0 || l.Days != 0 {
		all["Password_locking"] = map[string]int{"failed_login_attempts": l.Failures, "password_lock_time_days": l.Days}
	}
	if len(a.Password.OldHash) > 0 {
		all["additional_password"] = string(a.Password.OldHash)
	}
	if text, err := json.Marshal(all); err == nil && len(all) > 0 {
		if document, err := value.ParseJSON(string(text)); err == nil {
			return document
		}
	}
	return value.Null
}

// A statementText gathers the clauses of a statement.
type statementText []string

func (s *statementText) addIf(applies bool, format string, args ...any) {
	if applies {
		*s = append(*s, fmt.Sprintf(format, args...))
	}
}

// spellPolicy spells a setting by format, unless it follows a global variable.
func spellPolicy(setting *int, format string) string {
	if setting == nil {
		return "DEFAULT"
	}
	return fmt.Sprintf(format, *setting)
}

// CreateStatement is the text of SHOW CREATE USER.
func (a *Account) CreateStatement(showHash bool) string {
	s := statementText{"CREATE USER", a.quoted(), "IDENTIFIED WITH", parse.QuoteString(a.Plugin)}
	s.addIf(len(a.Hash) > 0 && showHash, "AS %s", parse.QuoteString(string(a.Hash)))
	s.addIf(len(a.Hash) > 0 && !showHash, "AS '<secret>'")
	s.addIf(len(a.DefaultRoles) > 0, "DEFAULT ROLE %s", JoinNames(a.DefaultRoles))

	t := a.Transport
	s = append(s, "REQUIRE")
	s.addIf(!a.RequireTLS, "NONE")
	s.addIf(a.RequireTLS && t == Transport{}, "SSL")
	s.addIf(t.Certificate && !t.IsSpecified(), "X509")
	s.addIf(t.Subject != "", "SUBJECT %s", parse.QuoteString(t.Subject))
	s.addIf(t.Issuer != "", "ISSUER %s", parse.QuoteString(t.Issuer))
	s.addIf(t.Cipher != "", "CIPHER %s", parse.QuoteString(t.Cipher))

	s.addIf(a.Limits != Limits{}, "WITH")
	s.addIf(a.Limits.Queries > 0, "MAX_QUERIES_PER_HOUR %d", a.Limits.Queries)
	s.addIf(a.Limits.Updates > 0, "MAX_UPDATES_PER_HOUR %d", a.Limits.Updates)
	s.addIf(a.Limits.Connections > 0, "MAX_CONNECTIONS_PER_HOUR %d", a.Limits.Connections)
	s.addIf(a.Limits.Sessions > 0, "MAX_USER_CONNECTIONS %d", a.Limits.Sessions)

	p := &a.Password
	never := p.Lifetime != nil && *p.Lifetime == 0
	s = append(s, "PASSWORD EXPIRE")
	s.addIf(!p.Expired && never, "NEVER")
	s.addIf(!p.Expired && !never, "%s", spellPolicy(p.Lifetime, "INTERVAL %d DAY"))
	s.addIf(a.Locked, "ACCOUNT LOCK")
	s.addIf(!a.Locked, "ACCOUNT UNLOCK")
	s = append(s, "PASSWORD HISTORY", spellPolicy(p.History, "%d"),
		"PASSWORD REUSE INTERVAL", spellPolicy(p.ReuseDays, "%d DAY"), "PASSWORD REQUIRE CURRENT")
	s.addIf(p.RequireCurrent == nil, "DEFAULT")
	s.addIf(*cmp.Or(p.RequireCurrent, new(1)) == 0, "OPTIONAL")
	s.addIf(a.Lockout.Failures > 0, "FAILED_LOGIN_ATTEMPTS %d", a.Lockout.Failures)
	s.addIf(a.Lockout.Days > 0, "PASSWORD_LOCK_TIME %d", a.Lockout.Days)
	s.addIf(a.Lockout.Days == parse.Unbounded, "PASSWORD_LOCK_TIME UNBOUNDED")
	s.addIf(a.Attributes != "", "ATTRIBUTE %s", parse.QuoteString(a.Attributes))
	return strings.Join(s, " ")
}
