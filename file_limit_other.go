//go:build !unix

package percolite

func openFileLimit() int { return plentyOfFiles }
