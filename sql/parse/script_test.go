package parse

import (
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/value"
)

func TestScriptsFollowTheirDelimiters(t *testing.T) {
	script := Script{Rest: "DO 1;\n-- a note\ndelimiter $$\nCREATE PROCEDURE p() BEGIN DO '$$'; /* $$ */ END$$\n" +
		"DO 2; DO 3 $$\nDELIMITER ;;\n/*!50003 DO 4 */;;\nDELIMITER ;\nDO 5"}
	var statements []string
	for statement, ok := script.Next(value.DefaultMode); ok; statement, ok = script.Next(value.DefaultMode) {
		statements = append(statements, strings.TrimSpace(statement))
	}
	const want = "DO 1|CREATE PROCEDURE p() BEGIN DO '$$'; /* $$ */ END|DO 2|DO 3|/*!50003 DO 4 */|DO 5"
	if got := strings.Join(statements, "|"); got != want {
		t.Errorf("got %s", got)
	}
}

// FuzzScript requires an end, after no more statements than there are bytes.
func FuzzScript(f *testing.F) {
	f.Add("DELIMITER //\nDO '//'// /* // ")
	f.Fuzz(func(t *testing.T, text string) {
		script := Script{Rest: text}
		for range len(text) + 1 {
			if _, ok := script.Next(value.DefaultMode); !ok {
				return
			}
		}
		t.Errorf("no end, with %q left", script.Rest)
	})
}
