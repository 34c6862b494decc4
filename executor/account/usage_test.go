package account

import (
	"testing"
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
)

func codeOf(err error) uint16 {
	if err == nil {
		return 0
	}
	return sqlerr.From(err).Code
}

func TestABlockEndsAfterItsDays(t *testing.T) {
	var usage Usage
	a, start := &Account{Lockout: Lockout{Failures: 2, Days: 3}}, time.Now()
	for i, login := range []struct {
		day    int
		passed bool
		want   uint16
	}{{0, false, 0}, {0, true, 0}, {0, false, 0}, {1, false, 3955}, {3, true, 3955}, {4, false, 0}, {4, true, 0}} {
		if got := codeOf(usage.NoteLogin(a, login.passed, start.Add(time.Duration(login.day)*day))); got != login.want {
			t.Errorf("login %d: got error %d, want %d", i, got, login.want)
		}
	}
}

func TestALimitLastsAnHour(t *testing.T) {
	var usage Usage
	a, start := &Account{Limits: Limits{Queries: 2}}, time.Now()
	for i, want := range []uint16{0, 0, 1226, 0, 0, 1226} {
		if got := codeOf(usage.Spend(a, Queries, start.Add(time.Duration(i)*20*time.Minute))); got != want {
			t.Errorf("query %d: got error %d, want %d", i, got, want)
		}
	}
}

func TestPasswordsAge(t *testing.T) {
	r, a := &Registry{globals: sysvar.NewGlobals()}, newAccount(Name{"app", "%"})
	a.Password.Lifetime, a.Password.ReuseDays = new(30), new(10)
	if now := a.Password.Changed; r.IsExpired(a, now.Add(29*day)) || !r.IsExpired(a, now.Add(31*day)) {
		t.Error("a password does not last for its lifetime")
	}
	for i, want := range []uint16{0, 3638, 0} {
		if err := a.setPassword("same"); err != nil {
			t.Fatal(err)
		}
		a.Password.Changed = a.Password.Changed.Add(6 * day)
		if got := codeOf(r.addToHistory(a, new("same"))); got != want {
			t.Errorf("change %d: got error %d, want %d", i, got, want)
		}
	}
}

func TestCipherNames(t *testing.T) {
	for standard, want := range map[string]string{
		"TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256":         "ECDHE-RSA-AES128-GCM-SHA256",
		"TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256": "ECDHE-ECDSA-CHACHA20-POLY1305",
	} {
		if got := openSSLCipher(standard); got != want {
			t.Errorf("%s is spelled %s", standard, got)
		}
	}
}
