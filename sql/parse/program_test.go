package parse

import (
	"testing"

	"github.com/percolite/percolite/sql/value"
)

var samplePrograms = []string{
	"CREATE PROCEDURE p(IN a INT, OUT b ENUM('x'), INOUT c CHAR(2) CHARSET latin1) COMMENT 'c' SET b = a, @c = c",
	`CREATE PROCEDURE p() top: BEGIN DECLARE a, b INT DEFAULT 1; DECLARE gone CONDITION FOR SQLSTATE '02000';
		DECLARE c CURSOR FOR SELECT a FROM t LIMIT b; DECLARE EXIT HANDLER FOR gone, 1062, SQLWARNING RESIGNAL;
		OPEN c; l: LOOP FETCH NEXT FROM c INTO a; ITERATE l; LEAVE top; END LOOP l; CLOSE c; END top`,
	`CREATE DEFINER = u@h FUNCTION f(a JSON) RETURNS INT DETERMINISTIC BEGIN
		IF a->'$.b' THEN RETURN 1; ELSEIF (SELECT 1) THEN RETURN CASE a WHEN 1 THEN 2 END; ELSE DO 1; END IF;
		CASE a WHEN 1 THEN SELECT 1 INTO a; ELSE CALL p(a); END CASE; WHILE a DO REPEAT DO 1; UNTIL a END REPEAT; END WHILE;
		GET STACKED DIAGNOSTICS CONDITION 1 a = MYSQL_ERRNO; SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = a; END`,
	`CREATE /*!50003 TRIGGER g BEFORE UPDATE ON t FOR EACH ROW FOLLOWS h
		BEGIN SET NEW.a = OLD.a; INSERT INTO u VALUES (NEW.b), (1); END */`,
	`CREATE EVENT e ON SCHEDULE EVERY 1 DAY STARTS NOW() ON COMPLETION PRESERVE DISABLE
		DO BEGIN START TRANSACTION; PREPARE s FROM @q; EXECUTE s; COMMIT; END`,
}

// checkBody checks that what is stored of a definition reads back as the same program.
func checkBody(t *testing.T, p *Parser, sql string) (isProgram bool) {
	statement, err := p.Parse(sql, value.DefaultMode)
	if err != nil {
		return false
	}
	var body, again *Body
	switch n := statement.Node.(type) {
	case *CreateRoutine:
		body = n.Body
		again, err = p.ParseBody(nil, n.Kind, Firing{}, n.Parameters, body.Text, value.DefaultMode)
	case *CreateTrigger:
		body = n.Body
		again, err = p.ParseBody(nil, n.Kind, n.Firing, "", body.Text, value.DefaultMode)
	case *DefineEvent:
		if body = n.Body; body != nil {
			again, err = p.ParseBody(nil, n.Kind, Firing{}, "", body.Text, value.DefaultMode)
		}
	}
	if body != nil && (err != nil || len(again.Parts) != len(body.Parts) || len(again.Variables) != len(body.Variables)) {
		t.Errorf("%q is stored as %q, which reads back otherwise: %v", sql, body.Text, err)
	}
	return body != nil
}

func TestPrograms(t *testing.T) {
	for _, sql := range samplePrograms {
		if !checkBody(t, New(), sql) {
			t.Errorf("%s is no program", sql)
		}
		if first, rest := Split(sql+"; DO 1; DO 2", value.CollationDefault, value.DefaultMode); first != sql {
			t.Errorf("Split gave %q and %q", first, rest)
		}
	}
	checkSplices(t, samplePrograms, 3000)
}

func FuzzProgram(f *testing.F) {
	for _, sql := range samplePrograms {
		f.Add(sql)
	}
	p := New()
	f.Fuzz(func(t *testing.T, sql string) {
		checkText(t, p, sql, value.DefaultMode)
		checkBody(t, p, sql)
	})
}
