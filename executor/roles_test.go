package executor_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite"
)

func TestRolesBringPrivilegesWhileActive(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run(`CREATE TABLE t (a INT, secret INT); INSERT INTO t VALUES (1, 2);
		CREATE ROLE reader, staff; CREATE USER ann;
		GRANT SELECT (a) ON t TO reader; GRANT reader TO staff WITH ADMIN OPTION; GRANT staff TO ann;
		CREATE DEFINER = ann VIEW v AS SELECT a FROM t`)
	s.expectLogin(t, "staff", "", "Error 3118")
	ann := s.connect(t, "ann", "")
	const read = "SELECT a FROM test.t WHERE a = 1"
	ann.expect(read, "error 1142")
	ann.expect("SET ROLE reader", "error 3530")
	ann.run("SET ROLE ALL")
	for range 3 { // the last has a cached plan
		ann.expect(read, "1")
		ann.expect("SELECT a FROM test.t WHERE secret = 2", "error 1143")
	}
	ann.expect("SELECT CURRENT_ROLE()", "`staff`@`%`")
	ann.expect("SELECT column_name, privileges FROM information_schema.columns WHERE table_schema = 'test'", "a,select")
	ann.expect("SHOW CREATE TABLE test.t", "error 1142")
	ann.expect("SELECT grantee, role_name, is_grantable FROM information_schema.applicable_roles",
		"ann,staff,NO;staff,reader,YES")
	ann.expect("SELECT grantor, grantee, column_name FROM information_schema.role_column_grants", "root,reader,a")
	ann.expect("GRANT reader TO ann", "")
	ann.expect("GRANT staff TO reader", "error 1227")

	// A definer has the default roles, whatever its sessions have.
	s.root.expect("SELECT * FROM v", "error 1356")
	ann.run("SET DEFAULT ROLE staff TO ann")
	s.root.expect("SELECT * FROM v", "1")
	s.connect(t, "ann", "").expect(read, "1")

	// The past needs the privilege then too.
	then := s.root.ask("SELECT NOW(6)")
	time.Sleep(2 * time.Millisecond)
	s.root.run("GRANT SELECT (secret) ON t TO reader")
	ann.expect("SELECT secret FROM test.t", "2")
	ann.expect("SELECT secret FROM test.t AS OF TIMESTAMP '"+then+"'", "error 1143")

	s.root.run("REVOKE staff FROM ann")
	ann.expect(read, "error 1142")
	ann.expect("SELECT CURRENT_ROLE()", "NONE")

	s.root.run("SET GLOBAL mandatory_roles = 'staff', GLOBAL activate_all_roles_on_login = ON; CREATE USER bob")
	s.connect(t, "bob", "").expect(read, "1")
	s.root.expect("DROP ROLE staff", "error 3628")
	s.root.run("GRANT SYSTEM_USER ON *.* TO reader")
	s.connect(t, "bob", "").expect(read, "error 1142")
	s.root.expect("SET GLOBAL mandatory_roles = 'staff'", "error 3880")
}

func TestPasswordRules(t *testing.T) {
	s := startServer(t, percolite.Config{})
	for _, plugin := range []string{"caching_sha2_password", "mysql_native_password"} {
		s.root.run("DROP USER IF EXISTS app", "CREATE USER app IDENTIFIED WITH "+plugin+" BY 'one'",
			"ALTER USER app IDENTIFIED BY 'two' RETAIN CURRENT PASSWORD")
		for range 2 { // the second time is from the cache
			s.expectLogin(t, "app:one", "", "app@")
			s.expectLogin(t, "app:two", "", "app@")
		}
		s.root.run("ALTER USER app DISCARD OLD PASSWORD")
		s.expectLogin(t, "app:one", "", "Error 1045")
	}

	s.root.run("ALTER USER app PASSWORD REQUIRE CURRENT FAILED_LOGIN_ATTEMPTS 2 PASSWORD_LOCK_TIME 1")
	app := s.connect(t, "app:two", "")
	app.expect("SET PASSWORD = 'three'", "error 3892")
	app.expect("SET PASSWORD = 'three' REPLACE 'one'", "error 3891")
	app.expect("SET PASSWORD = 'three' REPLACE 'two'", "")
	s.expectLogin(t, "app:wrong", "", "Error 1045")
	s.expectLogin(t, "app:wrong", "", "Error 3955")
	s.expectLogin(t, "app:three", "", "Error 3955")
	s.root.run("ALTER USER app ACCOUNT UNLOCK")
	s.expectLogin(t, "app:three", "", "app@")

	password := strings.TrimSuffix(strings.TrimPrefix(s.root.ask("SET PASSWORD FOR app TO RANDOM"), "app,%,"), ",1")
	s.expectLogin(t, "app:"+password, "", "app@")
	s.root.run("ALTER USER app PASSWORD EXPIRE")
	s.expectLogin(t, "app:"+password, "", "Error 1862")
}

func TestAnExpiredPasswordCanOnlyBeChanged(t *testing.T) {
	s := startServer(t, percolite.Config{Variables: map[string]string{"disconnect_on_expired_password": "OFF"}})
	s.root.run("CREATE USER app PASSWORD EXPIRE; GRANT ALL ON *.* TO app")
	app := s.connect(t, "app", "")
	app.expect("SELECT 1", "error 1820")
	app.expect("SELECT ?", "error 1820", 1)
	app.expect("ALTER USER root@localhost IDENTIFIED BY 'mine'", "error 1820")
	app.expect("ALTER USER USER() IDENTIFIED BY 'new'", "")
	app.expect("SELECT 1", "1")
}

func TestResourceLimits(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE TABLE t (a INT); CREATE USER app WITH MAX_USER_CONNECTIONS 1; GRANT ALL ON test.* TO app")
	app := s.connect(t, "app", "test")
	s.expectLogin(t, "app", "", "Error 1226")
	s.root.run("ALTER USER app WITH MAX_USER_CONNECTIONS 0 MAX_QUERIES_PER_HOUR 3 MAX_UPDATES_PER_HOUR 1 " +
		"MAX_CONNECTIONS_PER_HOUR 1")
	app.expect("INSERT INTO t VALUES (1), (2)", "")
	app.expect("DELETE FROM t", "error 1226")
	app.expect("SELECT COUNT(*) FROM t", "2")
	app.expect("SELECT ?", "error 1226", 1)
	s.root.run("FLUSH USER_RESOURCES")
	app.expect("SELECT 1", "1")
	s.expectLogin(t, "app", "", "app@")
	s.expectLogin(t, "app", "", "Error 1226")
	s.root.run("SET GLOBAL max_user_connections = 1")
	s.expectLogin(t, "root", "", "Error 1203")
}

func TestAnAnonymousAccountTakesAnyName(t *testing.T) {
	s := startServer(t, percolite.Config{})
	s.root.run("CREATE USER ''@localhost")
	guest := s.connect(t, "guest", "")
	guest.expect("SELECT USER(), CURRENT_USER()", "guest@localhost,@localhost")
	guest.expect("SET PASSWORD = 'mine'", "error 1131")
	s.connect(t, "root", "").expect("SELECT CURRENT_USER()", "root@localhost")
}

// certify makes a certificate. Without an authority, it is one.
func certify(t *testing.T, name string, authority *tls.Certificate) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{Organization: []string{"Shop"}, CommonName: name}, NotAfter: time.Now().Add(time.Hour),
		IsCA: authority == nil, BasicConstraintsValid: true,
	}
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, &key.PublicKey, authority.PrivateKey)
	check(t, err)
	leaf, err := x509.ParseCertificate(signed)
	check(t, err)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key, Leaf: leaf}
}

func TestClientCertificates(t *testing.T) {
	authority, impostor, file := certify(t, "ca", nil), certify(t, "ca", nil), filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Leaf.Raw}), 0o600))
	for name, certificates := range map[string][]tls.Certificate{
		"none": nil, "app": {certify(t, "app", &authority)}, "other": {certify(t, "other", &authority)},
		"forged": {certify(t, "app", &impostor)},
	} {
		check(t, mysql.RegisterTLSConfig(name, &tls.Config{Certificates: certificates, InsecureSkipVerify: true}))
	}
	s := startServer(t, percolite.Config{Variables: map[string]string{"ssl_ca": file}})
	s.root.run(`CREATE USER anyone REQUIRE X509; CREATE USER odd REQUIRE CIPHER 'NONE-SUCH';
		CREATE USER app REQUIRE SUBJECT '/O=Shop/CN=app' AND ISSUER '/O=Shop/CN=ca'`)
	s.expectLogin(t, "root", "?tls=none", "root@")
	s.expectLogin(t, "anyone", "?tls=none", "Error 1045")
	s.expectLogin(t, "anyone", "?tls=other", "anyone@")
	s.expectLogin(t, "odd", "?tls=other", "Error 1045")
	s.expectLogin(t, "app", "?tls=other", "Error 1045")
	s.expectLogin(t, "app", "?tls=app", "app@")
	if c, err := s.dial(t, "app", "?tls=forged"); err == nil {
		c.close()
		t.Error("a certificate from another authority was taken")
	}
}
