package program_test

import "testing"

func TestRoutinesRunAsTheirDefinerOrInvoker(t *testing.T) {
	s := start(t, "")
	root := connect(t, s, "root")
	root.run(`CREATE TABLE secret (a INT); INSERT INTO secret VALUES (7);
		CREATE USER owner, caller; GRANT SELECT, EXECUTE ON test.* TO owner;
		CREATE DEFINER = owner FUNCTION peek() RETURNS INT RETURN (SELECT a FROM secret);
		CREATE DEFINER = owner PROCEDURE own() SQL SECURITY INVOKER SELECT a, CURRENT_USER() FROM secret;
		CREATE DEFINER = owner PROCEDURE lent() BEGIN CALL own(); PREPARE s FROM 'TABLE secret'; EXECUTE s; END;
		CREATE DEFINER = owner PROCEDURE wipe() DELETE FROM secret;
		CREATE DEFINER = owner PROCEDURE given(n INT) SELECT n;
		GRANT EXECUTE ON PROCEDURE own TO caller; GRANT EXECUTE ON PROCEDURE lent TO caller;
		GRANT EXECUTE ON PROCEDURE given TO caller`)
	caller := connect(t, s, "caller")
	caller.expect("CALL lent()", "7,owner@%;7")
	caller.expect("EXECUTE s", "error 1142")
	caller.expect("CALL own()", "error 1142")
	caller.expect("CALL given((SELECT a FROM secret))", "error 1142")
	caller.expect("SELECT peek()", "error 1370")
	caller.expect("SELECT missing()", "error 1370")
	caller.expect("SELECT routine_name, routine_definition IS NULL FROM information_schema.routines ORDER BY 1",
		"given,1;lent,1;own,1")
	root.expect("CALL wipe()", "error 1142")

	root.run("GRANT EXECUTE ON FUNCTION peek TO caller")
	caller.expect("SELECT peek()", "7")
	root.run("REVOKE SELECT ON test.* FROM owner")
	caller.expect("SELECT peek()", "error 1142")
	root.run("REVOKE EXECUTE ON FUNCTION peek FROM caller")
	caller.expect("SELECT peek()", "error 1370")
	root.run("DROP USER owner")
	caller.expect("CALL lent()", "error 1449")

	root.run("DROP PROCEDURE given; CREATE PROCEDURE given(n INT) SELECT n")
	caller.expect("CALL given(1)", "error 1370")
}

func TestTriggersRunAsTheirDefiner(t *testing.T) {
	s := start(t, "")
	root := connect(t, s, "root")
	root.run(`CREATE TABLE t (a INT, b INT); CREATE TABLE log (who TEXT); CREATE USER owner, writer;
		CREATE DEFINER = owner TRIGGER g BEFORE INSERT ON t FOR EACH ROW
		BEGIN SET NEW.b = NEW.a; INSERT INTO log VALUES (CURRENT_USER()); END;
		GRANT INSERT ON t TO writer`)
	writer := connect(t, s, "writer")
	for _, lack := range [][2]string{
		{"TRIGGER ON t", "error 1142"}, {"SELECT (a) ON t", "error 1143"},
		{"UPDATE (b) ON t", "error 1143"}, {"INSERT ON log", "error 1142"},
	} {
		writer.expect("INSERT INTO t VALUES (1, 0)", lack[1])
		root.run("GRANT " + lack[0] + " TO owner")
	}
	writer.run("INSERT INTO t VALUES (1, 0)")
	writer.expect("DROP TRIGGER g", "error 1142")
	root.expect("SELECT * FROM t, log", "1,1,owner@%")
}

func TestNobodyAdoptsAnOrphan(t *testing.T) {
	s := start(t, "")
	root := connect(t, s, "root")
	root.run(`CREATE USER owner, clerk; GRANT CREATE USER, SELECT ON *.* TO clerk;
		CREATE DEFINER = owner PROCEDURE p() DO 1; CREATE DEFINER = ghost PROCEDURE q() DO 1`)
	clerk := connect(t, s, "clerk")
	clerk.run("CREATE USER spare; CREATE USER IF NOT EXISTS owner; DROP USER IF EXISTS ghost")
	for _, statement := range []string{
		"CREATE USER ghost", "DROP USER owner", "RENAME USER owner TO other", "RENAME USER spare TO ghost",
	} {
		clerk.expect(statement, "error 4006")
	}
	root.run("CREATE USER ghost")
	root.expect("SHOW WARNINGS", "Warning,4005,User 'ghost'@'%' is referenced as a definer account in a stored routine.")
}
