package main

import (
	"io"
	"strings"
	"testing"
)

func TestClusterFlagsThatMakeNoSenseAreRefused(t *testing.T) {
	const store = "--store=tikv://127.0.0.1:2379"
	for args, want := range map[string]string{
		"--cluster-ssl-ca=ca.pem": "need --store",
		"--store=127.0.0.1:2379":  "must be a URL",
		store + " --datadir=data": "--datadir is for the embedded store",
		store + " --cluster-ssl-ca=missing.pem --cluster-ssl-cert=c --cluster-ssl-key=k --port=0": "missing.pem",
		"migrate": "--store must name",
	} {
		cmd := withTools(new(serveOptions).command())
		cmd.SetArgs(strings.Fields(args))
		cmd.SetErr(io.Discard)
		if err := cmd.Execute(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestClusterFilesBecomeParameters(t *testing.T) {
	options := clusterOptions{store: "tikv://a:1,b:2", ca: "my ca&.pem", certificate: "c", key: "k"}
	got, err := options.location()
	if want := "tikv://a:1,b:2?ca=my+ca%26.pem&cert=c&key=k"; got != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

// The image and the systemd unit name a data directory ahead of the user's flags.
func TestStoreReplacesAnUnusedDataDirectory(t *testing.T) {
	// The start gets as far as the cluster's missing certificate.
	store := strings.Fields("--store=tikv://127.0.0.1:4499 --port=0 " +
		"--cluster-ssl-ca=missing.pem --cluster-ssl-cert=c --cluster-ssl-key=k")
	dir, scripts := t.TempDir(), t.TempDir()
	args := append([]string{"--datadir=" + dir, "--initdb-dir=" + scripts}, store...)
	refuse(t, command(t, args...), "missing.pem")
	writeFile(scripts, "schema.sql", "SELECT 1")
	refuse(t, command(t, args...), "--initdb-dir is for the embedded store")
	writeFile(dir, "FORMAT", "")
	refuse(t, command(t, args...), "--datadir is for the embedded store")
}
