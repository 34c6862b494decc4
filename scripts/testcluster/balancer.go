package testcluster

import (
	"io"
	"net"
)

// balance passes the connections of a listener to each of the addresses in turn, until it is closed.
func balance(listener net.Listener, addresses []string) {
	for turn := 0; ; turn++ {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", addresses[turn%len(addresses)])
		if err != nil {
			_ = client.Close()
			continue
		}
		go relay(client, server)
		go relay(server, client)
	}
}

// relay ends both connections when either does.
func relay(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_, _ = to.Close(), from.Close()
}
