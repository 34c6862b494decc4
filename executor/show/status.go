package show

import (
	"crypto/tls"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// statusOf lists the status variables. Only Questions differs between the scopes.
func statusOf(global bool) func(*listing) error {
	return func(l *listing) error {
		srv, client := l.system.sources, l.stmt.Client
		connections, queries := srv.Sessions.Totals()
		questions := queries
		if !global {
			questions = l.stmt.Conn.Questions()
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
			"Ssl_version":                       choose(client.TLSVersion == 0, "", strings.Replace(tls.VersionName(client.TLSVersion), " ", "v", 1)),
			"Threads_cached":                    0,
			"Threads_connected":                 len(processes),
			"Threads_created":                   connections,
			"Threads_running":                   running,
			"Uptime":                            int(time.Since(srv.Started).Seconds()),
		}
		for _, name := range slices.Sorted(maps.Keys(status)) {
			l.add(name, fmt.Sprint(status[name]))
		}
		return nil
	}
}
