package percolite

// fileShares divides the process's file descriptors, so that no number of clients can
// leave the store without one for its next log, which would end the process.
type fileShares struct{ tables, sockets int }

func shareFiles(limit int) fileShares {
	const (
		mostTables = 10_000
		// fixed covers logs, manifests, compactions, listeners and the status port.
		fixed = 64
	)
	tables := min(limit/4, mostTables)
	// Each connection may have a file of spilled rows as well as its socket.
	return fileShares{tables: tables, sockets: max((limit-tables-fixed)/2, 1)}
}

// plentyOfFiles stands for a limit that is absent or out of reach.
const plentyOfFiles = 1 << 20
