// Package testcluster starts servers that share a mock TiKV cluster, for the project's own tests.
//
// The package is internal to Percolite and makes no promise to other programs.
package testcluster

import (
	"errors"
	"log/slog"
	"net"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/txn/tikv/mock"
)

// A Cluster is a mock cluster with its servers.
type Cluster struct {
	*mock.Cluster
	Servers []Server
	// Front gives its connections to the servers in turn.
	Front net.Listener
}

// A Server is one of a cluster's, with the link that carries its requests.
type Server struct {
	*percolite.Server
	Link *mock.Link
}

// Start serves on ports of loopback, where "0" is any that is free: the front on the
// first, and a server made from cfg on each of the others.
func Start(cfg percolite.Config, front string, ports ...string) (*Cluster, error) {
	cluster, err := mock.New()
	if err != nil {
		return nil, err
	}
	c := &Cluster{Cluster: cluster}
	if err := c.start(cfg, front, ports); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start(cfg percolite.Config, front string, ports []string) (err error) {
	var addresses []string
	for _, port := range ports {
		own, link := cfg, c.NewLink()
		own.Addr = net.JoinHostPort("127.0.0.1", port)
		if cfg.Logger != nil {
			own.Logger = cfg.Logger.With(slog.Int("server", len(addresses)))
		}
		server, err := percolite.StartOnCluster(link.URL(), own)
		if err != nil {
			return err
		}
		c.Servers, addresses = append(c.Servers, Server{server, link}), append(addresses, server.Addr())
	}
	if c.Front, err = net.Listen("tcp", net.JoinHostPort("127.0.0.1", front)); err == nil {
		go balance(c.Front, addresses)
	}
	return err
}

// Port is the front's.
func (c *Cluster) Port() string {
	_, port, _ := net.SplitHostPort(c.Front.Addr().String())
	return port
}

// Shake makes about one of every so many requests fail, and as often splits a region.
func (c *Cluster) Shake(every int) {
	for i, server := range c.Servers {
		server.Link.Shake(uint64(i), every)
	}
}

// Close stops the servers and the cluster.
func (c *Cluster) Close() (err error) {
	if c.Front != nil {
		err = c.Front.Close()
	}
	for _, server := range c.Servers {
		err = errors.Join(err, server.Close())
	}
	return errors.Join(err, c.Cluster.Close())
}
