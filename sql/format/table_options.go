package format

import (
	"regexp"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
)

var quotedWord = regexp.MustCompile(`^'\w+'$`)

// storageOptions spells a table's options in the three places of SHOW CREATE TABLE: around ENGINE, and after COMMENT.
func storageOptions(t *catalog.Table) (first, middle, last string) {
	var space string
	for _, option := range t.Options {
		switch name, setting, _ := strings.Cut(option, "="); name {
		case "TABLESPACE", "STORAGE":
			space += " " + name + " " + setting
		case "AUTOEXTEND_SIZE":
			first = " /*!80023 " + option + " */"
		case "SECONDARY_ENGINE":
			if quotedWord.MatchString(setting) {
				option = name + "=" + strings.Trim(setting, "'")
			}
			last += " " + option
		case "CONNECTION":
			last += " " + option
		case "SECONDARY_ENGINE_ATTRIBUTE":
			last += inVersion("80021", " "+option)
		default:
			middle += " " + option
		}
	}
	return inVersion("50100", space) + first, middle, last
}

// inVersion puts a clause in a version comment, unless it would end that.
func inVersion(version, clause string) string {
	if clause == "" || strings.Contains(clause, "*/") {
		return clause
	}
	return " /*!" + version + clause + " */"
}

// CreateOptions is the CREATE_OPTIONS of a table.
func CreateOptions(t *catalog.Table) string {
	var words []string
	for _, option := range t.Options {
		switch name, setting, _ := strings.Cut(option, "="); name {
		case "TABLESPACE", "STORAGE", "AUTOEXTEND_SIZE", "CONNECTION", "SECONDARY_ENGINE", "SECONDARY_ENGINE_ATTRIBUTE":
		case "COMPRESSION":
			words = append(words, name+`="`+parse.UnquoteString(setting)+`"`)
		case "KEY_BLOCK_SIZE":
			words = append(words, option)
		case "MAX_ROWS":
			words = slices.Insert(words, 0, "max_rows="+setting)
		default:
			words = append(words, strings.ToLower(name)+"="+setting)
		}
	}
	if t.Partitioning != nil {
		words = append(words, "partitioned")
	}
	if engine := t.Option("SECONDARY_ENGINE"); engine != "" {
		words = append(words, `SECONDARY_ENGINE="`+parse.UnquoteString(engine)+`" SECONDARY_LOAD="0"`)
	}
	return strings.Join(words, " ")
}
