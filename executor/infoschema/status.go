package infoschema

import (
	"crypto/tls"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// StatusOf lists the status variables. Only Questions differs between the scopes.
func StatusOf(global bool) func(*Lister) error {
	return func(l *Lister) error {
		srv, client := l.System.Sources, l.Stmt.Client
		connections, queries := srv.Sessions.Totals()
		questions := queries
		if !global {
			questions = l.Stmt.Conn.Questions()
		}
		processes, running := srv.Sessions.Processes(), 0
		for _, p := range processes {
			if p.Statement != "" {
				running++
			}
		}
		status := map[string]any{
			"Aborted_connects":                  srv.Counters.FailedLogins.Load(),
			"Connection_errors_max_connections": srv.Counters.RefusedConnections.Load(),
			"Connections":                       connections,
			"Max_used_connections":              srv.Counters.MostConnections.Load(),
			"Prepared_stmt_count":               srv.Counters.Prepared.Load(),
			"Queries":                           queries,
			"Questions":                         questions,
			"Ssl_cipher":                        client.TLSCipher,
			"Ssl_version": Choose(client.TLSVersion == 0, "",
				strings.Replace(tls.VersionName(client.TLSVersion), " ", "v", 1)),
			"Threads_cached":    0,
			"Threads_connected": len(processes),
			"Threads_created":   connections,
			"Threads_running":   running,
			"Uptime":            int(time.Since(srv.Started).Seconds()),
		}
		for _, name := range slices.Sorted(maps.Keys(status)) {
			l.Add(name, fmt.Sprint(status[name]))
		}
		return nil
	}
}
