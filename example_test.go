package percolite_test

import (
	"database/sql"
	"fmt"
	"log"
	"os"

	_ "github.com/go-sql-driver/mysql"

	"github.com/percolite/percolite"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A server in memory, with no socket.
func Example() {
	server, err := percolite.Start(percolite.Config{
		InitSQL: `USE test;
			CREATE TABLE account (name VARCHAR(20) PRIMARY KEY, balance INT NOT NULL);
			INSERT INTO account VALUES ('Bob', 10), ('Joe', 2)`,
	})
	check(err)
	defer func() { check(server.Close()) }()

	tx, err := server.DB().Begin()
	check(err)
	_, err = tx.Exec("UPDATE account SET balance = balance + IF(name = ?, -7, 7)", "Bob")
	check(err)
	check(tx.Commit())

	var balance int
	check(server.DB().QueryRow("SELECT balance FROM account WHERE name = 'Joe'").Scan(&balance))
	fmt.Println(balance)
	// Output: 9
}

// A suite migrates once, and each test changes a clone of its own.
func ExampleServer_Clone() {
	migrated, err := percolite.Start(percolite.Config{
		InitSQL: `USE test;
			CREATE TABLE fruit (id SERIAL, name TEXT);
			INSERT INTO fruit (name) VALUES ('apple')`,
	})
	check(err)
	defer func() { check(migrated.Close()) }()

	for _, name := range []string{"pear", "plum"} {
		clone, err := migrated.Clone()
		check(err)
		_, err = clone.DB().Exec("INSERT INTO fruit (name) VALUES (?)", name)
		check(err)
		var all string
		check(clone.DB().QueryRow("SELECT GROUP_CONCAT(id, ':', name ORDER BY id) FROM fruit").Scan(&all))
		fmt.Println(all)
		check(clone.Close())
	}
	// Output:
	// 1:apple,2:pear
	// 1:apple,2:plum
}

// A server on disk and on a free port, for code that wants to open its own connections.
func ExampleServer_DSN() {
	dir, err := os.MkdirTemp("", "percolite")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	server, err := percolite.Start(percolite.Config{Dir: dir, Addr: "127.0.0.1:0"})
	check(err)
	defer func() { check(server.Close()) }()

	db, err := sql.Open("mysql", server.DSN())
	check(err)
	defer func() { check(db.Close()) }()
	var version string
	check(db.QueryRow("SELECT VERSION()").Scan(&version))
	fmt.Println(version)
	// Output: 8.4.0-Percolite
}
