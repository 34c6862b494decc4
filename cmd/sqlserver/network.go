package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/percolite/percolite"
)

// networkOptions say where and how clients connect.
type networkOptions struct {
	bindAddresses    string
	port, extraPort  uint16
	socketOnly       bool
	certificate, key string
	authorities      string
}

func (o *networkOptions) addFlags(cmd *cobra.Command, cfg *percolite.Config) {
	flags := cmd.Flags()
	flags.StringVar(&o.bindAddresses, "bind-address", loopback, "addresses to listen on, with commas between")
	flags.Uint16Var(&o.port, "port", defaultPort, "TCP port to listen on; 0 picks a free one")
	flags.Uint16Var(&o.extraPort, "extra-port", 0, "another TCP port to listen on (default: none)")
	flags.StringVar(&cfg.Socket, "socket", "", "Unix socket to listen on as well")
	flags.BoolVar(&o.socketOnly, "skip-networking", false, "listen on --socket alone")
	flags.BoolVar(&cfg.AllowEmptyPassword, "allow-empty-password", false,
		"let accounts without a password, root too, log in from other machines")
	flags.StringVar(&o.certificate, "ssl-cert", "",
		"TLS certificate in PEM (default: a self-signed one in the data directory)")
	flags.StringVar(&o.key, "ssl-key", "", "private key of --ssl-cert in PEM")
	flags.StringVar(&o.authorities, "ssl-ca", "", "certificates in PEM of those who may sign a client's (default: none)")
	cmd.MarkFlagsRequiredTogether("ssl-cert", "ssl-key")
}

func (o *networkOptions) configure(cfg *percolite.Config) error {
	if o.certificate != "" && o.key != "" {
		certificate, err := tls.LoadX509KeyPair(o.certificate, o.key)
		if err != nil {
			return fmt.Errorf("loading --ssl-cert and --ssl-key: %w", err)
		}
		cfg.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
		cfg.Variables["ssl_cert"], cfg.Variables["ssl_key"] = o.certificate, o.key
	}
	if o.authorities != "" {
		cfg.Variables["ssl_ca"] = o.authorities
	}
	if o.socketOnly {
		if cfg.Socket == "" {
			return errors.New("--skip-networking needs --socket")
		}
		return nil
	}
	var addresses []string
	for host := range strings.SplitSeq(o.bindAddresses, ",") {
		host = strings.TrimPrefix(strings.TrimSpace(host), "*")
		addresses = append(addresses, joinHostPort(host, o.port))
		if o.extraPort != 0 && o.extraPort != o.port {
			addresses = append(addresses, joinHostPort(host, o.extraPort))
		}
	}
	cfg.Addr, cfg.MoreAddrs = addresses[0], addresses[1:]
	return nil
}
