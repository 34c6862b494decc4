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
		cmd := newCommand()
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
