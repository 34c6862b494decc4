package testcluster_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/percolite/percolite"
	"github.com/percolite/percolite/scripts/testcluster"
)

func TestAClusterHasNoLogButCanBeAReplica(t *testing.T) {
	cluster, a, b := twoSessions(t)
	logging := percolite.Config{Variables: map[string]string{"log_bin": "ON", "server_id": "7"}}
	_, err := percolite.StartOnCluster(cluster.NewLink().URL(), logging)
	if err == nil || !strings.Contains(err.Error(), "leave out --log-bin") {
		t.Errorf("starting on a cluster with a log: %v", err)
	}

	logging.Addr = "127.0.0.1:0"
	server, err := percolite.Start(logging)
	must(t, err)
	defer func() { must(t, server.Close()) }()
	host, port, err := net.SplitHostPort(server.Addr())
	must(t, err)
	source := connect(t, testcluster.Server{Server: server})
	source.do("CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE)", "INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)",
		"UPDATE t SET u = 9 WHERE id = 1", "UPDATE t SET u = 1 WHERE id = 2", "DELETE FROM t WHERE id = 3")
	a.do(fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %s, SOURCE_USER = 'root', "+
		"SOURCE_AUTO_POSITION = 1", host, port), "START REPLICA")
	b.want("SELECT WAIT_FOR_EXECUTED_GTID_SET('"+source.ask("SELECT @@gtid_executed")+"', 60)", "0")
	b.want("SELECT * FROM t", source.ask("SELECT * FROM t"))
}
